//! The configuration in Parameter Store.
//!
//! Each role's share is under `/albumhook/STACK/ROLE/`, in SecureStrings named `GENERATION-PART-PARTS`, since one
//! holds 4 KB. A push writes a new generation and then removes the old, and a reader takes the newest whole one.

use std::collections::BTreeMap;

use albumhook_core::config::{Config, Role};
use albumhook_service::{Error, Loader, Result};
use async_trait::async_trait;
use aws_sdk_sqs::types::QueueAttributeName;
use aws_sdk_ssm::{Client, operation::get_parameter::GetParameterError, types::ParameterType};
use aws_types::SdkConfig;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;

use crate::sdk::unavailable;

const NAME: &str = "Parameter Store";
/// Bytes that fill a parameter once they are in base64.
const PART_BYTES: usize = 3000;

/// One role's share of a stack's configuration.
pub struct Parameters {
    client: Client,
    path: String,
}

impl Parameters {
    /// The share of `role` in the stack with this name.
    pub fn new(config: &SdkConfig, stack: &str, role: Role) -> Self {
        Self { client: Client::new(config), path: format!("/albumhook/{stack}/{}", role.name()) }
    }

    /// Every parameter under the path, by its full name.
    async fn read(&self, decrypt: bool) -> Result<Vec<(String, String)>> {
        let (mut found, mut token) = (Vec::new(), None);
        loop {
            let call = self.client.get_parameters_by_path().path(&self.path).with_decryption(decrypt).set_next_token(token);
            let reply = call.send().await.map_err(unavailable(NAME))?;
            found.extend(reply.parameters.into_iter().flatten().filter_map(|parameter| parameter.name.zip(parameter.value)));
            token = reply.next_token;
            if token.is_none() {
                return Ok(found);
            }
        }
    }

    async fn push(&self, share: &Config) -> Result<()> {
        let old = self.read(false).await?;
        let generation = old.iter().filter_map(|(name, _)| numbers(name)).map(|[generation, ..]| generation + 1).max().unwrap_or(1);
        let json = serde_json::to_vec(share).map_err(|_| Error::Corrupt(self.path.clone()))?;
        let parts = json.chunks(PART_BYTES);
        let count = parts.len();
        for (number, part) in parts.enumerate() {
            // With no overwriting, the second of two pushes at once fails instead of mixing its parts in.
            let call = self.client.put_parameter().name(format!("{}/{generation}-{number}-{count}", self.path));
            call.r#type(ParameterType::SecureString).value(STANDARD.encode(part)).send().await.map_err(unavailable(NAME))?;
        }
        for old in old.chunks(10) {
            let names = old.iter().map(|(name, _)| name.clone()).collect();
            self.client.delete_parameters().set_names(Some(names)).send().await.map_err(unavailable(NAME))?;
        }
        Ok(())
    }
}

fn numbers(name: &str) -> Option<[usize; 3]> {
    let numbers: Option<Vec<_>> = name.rsplit('/').next()?.split('-').map(|number| number.parse().ok()).collect();
    numbers?.try_into().ok()
}

#[async_trait]
impl Loader for Parameters {
    async fn load(&self) -> Result<Config> {
        let mut generations = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (name, value) in self.read(true).await? {
            if let Some([generation, number, count]) = numbers(&name) {
                generations.entry((generation, count)).or_default().insert(number, value);
            }
        }
        let whole = generations.into_iter().rfind(|((_, count), parts)| parts.len() == *count);
        let missing = || Error::Unavailable("the configuration", "none has been pushed; run `albumhook config push`".into());
        let json = STANDARD.decode(whole.ok_or_else(missing)?.1.into_values().collect::<String>()).unwrap_or_default();
        serde_json::from_slice(&json).map_err(|_| Error::Corrupt(self.path.clone()))
    }
}

/// A deployed stack, as the command line sees it.
pub struct Stack {
    config: SdkConfig,
    name: String,
    facts: Facts,
}

/// What the template leaves in `/albumhook/STACK/stack`.
#[derive(Deserialize)]
struct Facts {
    url: String,
    dead_letter_queues: Vec<String>,
}

impl Stack {
    /// The stack with this name, if it is deployed in the account and region of `config`.
    pub async fn find(config: SdkConfig, name: &str) -> Result<Option<Self>> {
        let path = format!("/albumhook/{name}/stack");
        let value = match Client::new(&config).get_parameter().name(&path).send().await {
            Ok(reply) => reply.parameter.and_then(|parameter| parameter.value).unwrap_or_default(),
            Err(error) if error.as_service_error().is_some_and(GetParameterError::is_parameter_not_found) => return Ok(None),
            Err(error) => return Err(unavailable(NAME)(error)),
        };
        Ok(Some(Self { config, name: name.into(), facts: serde_json::from_str(&value).map_err(|_| Error::Corrupt(path))? }))
    }

    /// Its base URL.
    pub fn url(&self) -> &str {
        &self.facts.url
    }

    /// Gives each function its share of `config`.
    pub async fn push(&self, config: &Config) -> Result<()> {
        for role in Role::all() {
            Parameters::new(&self.config, &self.name, role).push(&config.share_of(role)).await?;
        }
        Ok(())
    }

    /// About how many hints are in its dead-letter queues.
    pub async fn dead_letters(&self) -> Result<u64> {
        let (client, depth, mut total) = (aws_sdk_sqs::Client::new(&self.config), QueueAttributeName::ApproximateNumberOfMessages, 0);
        for url in &self.facts.dead_letter_queues {
            let call = client.get_queue_attributes().queue_url(url).attribute_names(depth.clone());
            let reply = call.send().await.map_err(unavailable("SQS"))?;
            total += reply.attributes().and_then(|found| found.get(&depth)?.parse().ok()).unwrap_or(0);
        }
        Ok(total)
    }
}
