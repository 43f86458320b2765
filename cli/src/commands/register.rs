//! `register` and `unregister`.

use std::time::{Duration, Instant};

use albumhook_core::{Platform, Secret, config::Source};
use albumhook_service::PROBE;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::platform::{endpoint_id, endpoints, save_endpoint, shown_url, telegram};
use crate::{
    client::Client,
    terminal::{say, shown},
};

/// A push takes effect within a minute.
const PATIENCE: Duration = Duration::from_secs(70);
/// A function that read its configuration just before the push reads it again at most a second later.
const OTHER_INSTANCES: Duration = Duration::from_millis(1500);

pub async fn register(client: &Client<'_>, source: &Source, replace: Option<String>, wait: bool) -> Result<()> {
    ensure!(
        replace.is_none() || source.kind == Platform::Unifyport,
        "--replace is for UnifyPort; a bot has only one webhook"
    );
    let url = client.context.public_route(source);
    ensure!(
        url.starts_with("https://") || source.api_url.is_some(),
        "the platform cannot call {url}; set public_url to the HTTPS address in front of `serve`, or pass --stack NAME"
    );
    if wait {
        wait_for_route(client, source).await?;
    }
    let replaced = match source.kind {
        Platform::Telegram => set_webhook(client, source, &url).await?,
        Platform::Unifyport => set_endpoint(client, source, &url, replace).await?,
    };
    say!("Registered {url}")?;
    match replaced {
        Some(old) if old == url => say!("It was registered already, and now has the current secret.")?,
        Some(old) => say!("It replaces {}", shown_url(source, &old))?,
        None => say!("It replaces no other webhook.")?,
    }
    Ok(())
}

/// UnifyPort drops an event after a 401, so the platform gets a secret only once the route is known to take it.
async fn wait_for_route(client: &Client<'_>, source: &Source) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    for attempt in 0.. {
        let answer = client.deliver(source, PROBE).await.context("nothing was registered")?;
        match answer.status {
            200 if answer.result.is_some() => break,
            401 | 503 if answer.result.is_some() && Instant::now() < deadline => {}
            _ => bail!(
                "nothing was registered: the route answers {answer}; run `albumhook config push`, or `serve` on this file"
            ),
        }
        if attempt == 2 {
            eprintln!("The route answers {answer}. Waiting up to a minute for it to take the current secret…");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    tokio::time::sleep(OTHER_INSTANCES).await;
    Ok(())
}

/// Returns the URL that it replaced.
async fn set_webhook(client: &Client<'_>, source: &Source, url: &str) -> Result<Option<Value>> {
    let before = telegram(client, source, "getWebhookInfo", json!({})).await?;
    // Leaving out `allowed_updates` keeps the bot's list, and leaving out `drop_pending_updates` keeps what waits.
    let mut parameters = json!({ "url": url, "secret_token": source.secrets.first().map(Secret::expose) });
    if before["max_connections"].is_u64() {
        parameters["max_connections"] = before["max_connections"].clone();
    }
    telegram(client, source, "setWebhook", parameters).await?;
    Ok(Some(before["url"].clone()).filter(|old| old.as_str().is_some_and(|old| !old.is_empty())))
}

async fn set_endpoint(
    client: &Client<'_>,
    source: &Source,
    url: &str,
    replace: Option<String>,
) -> Result<Option<Value>> {
    let all = endpoints(client, source).await?;
    let ours = all.iter().find(|endpoint| endpoint["url"] == url);
    let existing = match replace {
        Some(id) => {
            let named = all.iter().find(|endpoint| endpoint_id(endpoint) == id);
            ensure!(
                ours.is_none() || ours == named,
                "another endpoint already calls {url}; run this without --replace"
            );
            Some(named.with_context(|| format!("UnifyPort has no endpoint {id:?}; `albumhook doctor` lists them"))?)
        }
        // The same route on another host is this source's, from before a move.
        None => ours.or_else(|| {
            all.iter().find(|endpoint| endpoint["url"].as_str().is_some_and(|url| url.ends_with(&source.route())))
        }),
    };
    save_endpoint(client, source, existing, url, "active").await?;
    for other in all.iter().filter(|other| Some(*other) != existing && other["status"] == "active") {
        say!(
            "The endpoint {} at {} was left as it is, and still gets events.",
            shown(&other["id"]),
            shown_url(source, &other["url"])
        )?;
    }
    Ok(existing.map(|endpoint| endpoint["url"].clone()))
}

pub async fn unregister(client: &Client<'_>, source: &Source) -> Result<()> {
    let url = client.context.public_route(source);
    match source.kind {
        Platform::Telegram => match &telegram(client, source, "getWebhookInfo", json!({})).await?["url"] {
            ours if *ours == url => {
                telegram(client, source, "deleteWebhook", json!({ "drop_pending_updates": false })).await?;
                say!(
                    "Removed the webhook {url}. Telegram keeps updates for 24 hours, for the next webhook or getUpdates."
                )?;
            }
            none if none.as_str().is_none_or(str::is_empty) => say!("The bot has no webhook.")?,
            other => bail!(
                "the bot's webhook is {}, not {url}, and was left as it is; check public_url or --stack",
                shown_url(source, other)
            ),
        },
        Platform::Unifyport => {
            let mut active = endpoints(client, source).await?;
            active.retain(|endpoint| endpoint["url"] == url && endpoint["status"] == "active");
            for endpoint in &active {
                save_endpoint(client, source, Some(endpoint), &url, "inactive").await?;
                say!(
                    "Made the endpoint {} at {url} inactive. UnifyPort keeps no events for it.",
                    shown(&endpoint["id"])
                )?;
            }
            if active.is_empty() {
                say!("No active endpoint calls {url}.")?;
            }
        }
    }
    Ok(())
}
