//! The platforms' management APIs. No error from here holds a token or a secret.

use std::time::Duration;

use albumhook_core::{Secret, config::Source};
use anyhow::{Context, Result, anyhow, bail};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Client, cause};

/// A platform's message, less any of the source's secrets that it echoes.
fn redacted(source: &Source, message: &Value) -> String {
    let secrets = source.secrets.iter().chain(&source.bot_token).chain(source.api_key.iter().flatten());
    secrets
        .map(Secret::expose)
        .fold(message.as_str().unwrap_or("no reason given").into(), |text, secret| text.replace(secret, "[secret]"))
}

/// A webhook's URL, as it may be shown. Bots often have their token in it.
pub fn shown_url(source: &Source, url: &Value) -> String {
    crate::terminal::text(&redacted(source, url))
}

/// Calls a Bot API method, and returns its `result`.
pub async fn telegram(client: &Client<'_>, source: &Source, method: &str, parameters: Value) -> Result<Value> {
    let (name, token) = (&source.name, source.bot_token.as_ref().map_or("", Secret::expose));
    for _ in 0..4 {
        let response =
            client.http.post(format!("{}/bot{token}/{method}", source.api_base())).json(&parameters).send().await;
        let response = response
            .map_err(|error| anyhow!("cannot reach Telegram ({}); check the network and api_url", cause(error)))?;
        let status = response.status().as_u16();
        let reply: Value = response.json().await.unwrap_or_default();
        let description = redacted(source, &reply["description"]);
        match (status, reply["parameters"]["retry_after"].as_u64().unwrap_or(1)) {
            (200, _) if reply["ok"] == true => return Ok(reply["result"].clone()),
            // A second setWebhook within a second is refused.
            (429, wait @ ..=30) => tokio::time::sleep(Duration::from_secs(wait)).await,
            (429, wait) => bail!("Telegram asks us to wait; try again in {wait} s"),
            _ if matches!(status, 401 | 404) || description.contains("Logged out") => {
                bail!(
                    "Telegram refused the bot token ({description}); set sources.{name}.bot_token to the one from @BotFather"
                )
            }
            _ if description.contains("bad webhook") => {
                bail!(
                    "Telegram refused the URL ({description}); set public_url to a public HTTPS address on port 443, 80, 88 or 8443"
                )
            }
            _ => bail!("Telegram answered {status} to {method} ({description}); try again, and check api_url"),
        }
    }
    bail!("Telegram keeps asking us to wait; try again in a minute")
}

async fn unifyport(
    client: &Client<'_>,
    source: &Source,
    method: Method,
    id: Option<&str>,
    body: Option<Value>,
) -> Result<Value> {
    let name = &source.name;
    let key =
        source.api_key.clone().with_context(|| format!("set sources.{name}.api_key to a UnifyPort API key"))??;
    let mut url = url::Url::parse(&format!("{}/v1/webhook-endpoints", source.api_base()))?;
    url.path_segments_mut().ok().context("api_url cannot take a path")?.extend(id);
    let mut request = client.http.request(method, url).header("x-api-key", key.expose());
    if let Some(body) = body {
        request = request.json(&body);
    }
    let response = request
        .send()
        .await
        .map_err(|error| anyhow!("cannot reach UnifyPort ({}); check the network and api_url", cause(error)))?;
    let status = response.status().as_u16();
    let reply: Value = response.json().await.unwrap_or_default();
    let (error, message) = (&reply["error"], redacted(source, &reply["error"]["message"]));
    match status {
        200..300 => Ok(reply),
        401 | 403 => bail!("UnifyPort refused the API key ({message}); check sources.{name}.api_key"),
        _ if [&error["code"], &error["numeric_code"]].iter().any(|code| **code == "40006" || **code == 40006) => {
            bail!("UnifyPort no longer has that endpoint; run this command again")
        }
        _ => bail!("UnifyPort answered {status} ({message}); it is safe to run this command again"),
    }
}

pub async fn endpoints(client: &Client<'_>, source: &Source) -> Result<Vec<Value>> {
    let reply = unifyport(client, source, Method::GET, None, None).await?;
    // Taking an odd reply for an empty list would lead to a second endpoint.
    reply["data"].as_array().cloned().context("UnifyPort's list of endpoints could not be read; check api_url")
}

pub fn endpoint_id(endpoint: &Value) -> String {
    endpoint["id"].as_str().map_or_else(|| endpoint["id"].to_string(), str::to_owned)
}

/// Changes `existing`, or makes a new endpoint. That is never retried, since a second POST makes a second one.
pub async fn save_endpoint(
    client: &Client<'_>,
    source: &Source,
    existing: Option<&Value>,
    url: &str,
    status: &str,
) -> Result<()> {
    // PATCH replaces everything: without the secret it would turn signing off, and it would forget these settings.
    let mut body =
        json!({ "url": url, "status": status, "signing_secret": source.secrets.first().map(Secret::expose) });
    for setting in ["subscribed_events", "retry_policy"] {
        if let Some(kept) = existing.map(|endpoint| &endpoint[setting]).filter(|kept| !kept.is_null()) {
            body[setting] = kept.clone();
        }
    }
    let method = if existing.is_some() { Method::PATCH } else { Method::POST };
    unifyport(client, source, method, existing.map(endpoint_id).as_deref(), Some(body)).await.map(drop)
}
