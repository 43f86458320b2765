//! The configuration in Parameter Store.
//!
//! Each role's share is under `/albumhook/STACK/ROLE/`, in SecureStrings. One holds 4 KB, so `head` has the share's
//! hash, its number of parts and the first part, and the others are named by that hash. A push writes `head` last,
//! so a reader gets the old share or the new one, and never a mix.

use albumhook_core::{
    Digest,
    config::{Config, Role},
};
use albumhook_service::{Error, Loader, Result};
use async_trait::async_trait;
use aws_sdk_sqs::types::QueueAttributeName;
use aws_sdk_ssm::{Client, operation::get_parameter::GetParameterError, types::ParameterType};
use aws_types::SdkConfig;
use base64::{Engine, engine::general_purpose::STANDARD};
use futures_util::future::try_join_all;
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

    fn part_name(&self, hash: &str, number: usize) -> String {
        format!("{}/{hash}-{number}", self.path)
    }

    /// The hash of the share, the names of its further parts, and its first part.
    async fn head(&self) -> Result<Option<(String, Vec<String>, String)>> {
        let Some(head) = get(&self.client, &format!("{}/head", self.path)).await? else { return Ok(None) };
        let [hash, count, first] = head.splitn(3, ' ').collect::<Vec<_>>()[..] else { return Ok(None) };
        let names = (1..count.parse().unwrap_or(0)).map(|number| self.part_name(hash, number)).collect();
        Ok(Some((hash.into(), names, first.into())))
    }

    async fn put(&self, name: String, value: String) -> Result<()> {
        let call = self.client.put_parameter().name(name).r#type(ParameterType::SecureString).overwrite(true);
        call.value(value).send().await.map(drop).map_err(unavailable(NAME))
    }

    async fn push(&self, share: &Config) -> Result<()> {
        let old = self.head().await?;
        let json = serde_json::to_vec(share).map_err(|_| Error::Corrupt(self.path.clone()))?;
        let (hash, parts) = (
            <Digest>::of([&json]).to_string(),
            Vec::from_iter(json.chunks(PART_BYTES).map(|part| STANDARD.encode(part))),
        );
        for (number, part) in parts.iter().enumerate().skip(1) {
            self.put(self.part_name(&hash, number), part.clone()).await?;
        }
        self.put(format!("{}/head", self.path), format!("{hash} {} {}", parts.len(), parts[0])).await?;
        let stale = old.filter(|(old, ..)| *old != hash).map(|(_, names, _)| names).unwrap_or_default();
        for names in stale.chunks(10) {
            self.client.delete_parameters().set_names(Some(names.to_vec())).send().await.map_err(unavailable(NAME))?;
        }
        Ok(())
    }
}

async fn get(client: &Client, name: &str) -> Result<Option<String>> {
    match client.get_parameter().name(name).with_decryption(true).send().await {
        Ok(reply) => Ok(reply.parameter.and_then(|parameter| parameter.value)),
        Err(error) if error.as_service_error().is_some_and(GetParameterError::is_parameter_not_found) => Ok(None),
        Err(error) => Err(unavailable(NAME)(error)),
    }
}

#[async_trait]
impl Loader for Parameters {
    async fn load(&self) -> Result<Config> {
        // A part is missing only if a push has come between the two reads.
        for _ in 0..2 {
            let Some((_, names, first)) = self.head().await? else { break };
            let rest = try_join_all(names.iter().map(|name| get(&self.client, name))).await?;
            if let Some(rest) = rest.into_iter().collect::<Option<String>>() {
                let json = STANDARD.decode(first + &rest).unwrap_or_default();
                return serde_json::from_slice(&json).map_err(|_| Error::Corrupt(self.path.clone()));
            }
        }
        Err(Error::Unavailable("the configuration", "none has been pushed; run `albumhook config push`".into()))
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
        let Some(value) = get(&Client::new(&config), &path).await? else { return Ok(None) };
        Ok(Some(Self {
            config,
            name: name.into(),
            facts: serde_json::from_str(&value).map_err(|_| Error::Corrupt(path))?,
        }))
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
        let (client, depth, mut total) =
            (aws_sdk_sqs::Client::new(&self.config), QueueAttributeName::ApproximateNumberOfMessages, 0);
        for url in &self.facts.dead_letter_queues {
            let call = client.get_queue_attributes().queue_url(url).attribute_names(depth.clone());
            let reply = call.send().await.map_err(unavailable("SQS"))?;
            total += reply.attributes().and_then(|found| found.get(&depth)?.parse().ok()).unwrap_or(0);
        }
        Ok(total)
    }
}
