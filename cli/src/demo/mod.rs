//! `demo`: the real `serve`, in a temporary folder, between a mock of each platform and a sample app.

mod outside;
mod picture;
mod scenes;

use std::time::Duration;

use albumhook_core::Secret;
use anyhow::{Context as _, Result, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{
    client::Client,
    context::{Context, read_config},
    hex,
    local::{Local, stop_signal},
    random_bytes,
    terminal::{say, shown},
};

pub async fn run(keep: bool) -> Result<()> {
    albumhook_service::logging::start(tracing::Level::ERROR, std::io::stderr);
    let (folder, interrupted) = (tempfile::tempdir()?, stop_signal()?);
    let (api_key, signing) = (hex(&random_bytes()?[..16]), format!("whsec_{}", STANDARD.encode(random_bytes()?)));
    let (outside, mut notifications) = outside::start(vec![Secret::new(&signing)]).await?;
    let path = folder.path().join("albumhook.toml");
    std::fs::write(&path, config(&api_key, &signing, &outside)?)?;
    let local = Local::open(&path).await?;
    let context = Context { config: read_config(&path)?, stack: None, url: local.url.clone() };
    let stop = CancellationToken::new();
    let running = tokio::spawn(local.run(stop.clone().cancelled_owned()));

    let show = async {
        play(&Client::new(&context)?, &outside, &mut notifications).await?;
        if !keep {
            return Ok(say!("\nRun it with --keep to see these albums in the console.")?);
        }
        say!("\nConsole: {}/console\nKey:     {api_key}", context.url)?;
        say!("Or try:  albumhook albums --config {} --url {}\nCtrl-C stops it.", path.display(), context.url)?;
        std::future::pending().await
    };
    let result = tokio::select! { result = show => result, () = interrupted => Ok(()) };
    stop.cancel();
    running.await?;
    result
}

fn config(api_key: &str, signing: &str, outside: &str) -> Result<String> {
    let (shop, support) = (hex(&random_bytes()?), hex(&random_bytes()?));
    let deliver_to = format!(r#"{{ url = "{outside}/app", secrets = ["{signing}"] }}"#);
    Ok(format!(
        r#"
        listen = "127.0.0.1:0"
        api_keys = ["{api_key}"]
        policy = {{ quiet_seconds = 1, max_wait_seconds = 2, allow_private_file_urls = true }}
        sources.shop = {{ kind = "telegram", secrets = ["{shop}"], bot_token = "1:demo", api_url = "{outside}", deliver_to = {deliver_to} }}
        sources.support = {{ kind = "unifyport", secrets = ["{support}"], deliver_to = {deliver_to} }}
        "#
    ))
}

async fn play(client: &Client<'_>, outside: &str, notifications: &mut mpsc::UnboundedReceiver<Value>) -> Result<()> {
    say!(
        "albumhook is running on loopback, between mocks of both platforms and a sample app. Its waits are shortened."
    )?;
    let (mut calls, mut heard) = (0, 0);
    for scene in scenes::all(outside) {
        say!("\n{}", scene.title)?;
        let source = client.context.source(scene.source)?;
        for delivery in &scene.deliveries {
            let id = delivery.pointer("/message/message_id").unwrap_or(&delivery["data"]["message"]["id"]);
            say!(
                "  -> POST {}  message {:<2}  {}",
                source.route(),
                shown(id),
                client.deliver(source, delivery.to_string().as_bytes()).await?
            )?;
        }
        for _ in 0..scene.notifications {
            let notification = tokio::time::timeout(Duration::from_secs(30), notifications.recv()).await;
            describe(client, &notification.ok().flatten().context("the sample app heard nothing for 30 s")?).await?;
        }
        (calls, heard) = (calls + scene.deliveries.len(), heard + scene.notifications);
    }
    Ok(say!("\n{calls} webhook calls became {heard} signed notifications. An app answers each `ready`, once.")?)
}

/// Prints a notification as the app got it, and fetches its files as an app would.
async fn describe(client: &Client<'_>, notification: &Value) -> Result<()> {
    let album = &notification["data"];
    let messages = album["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let why = match album["settled_by"].as_str() {
        Some("count") if album["album_id"].is_null() => "it stands alone, and waited its turn",
        Some("count") => "all that were announced came",
        Some("max_wait") => "the longest wait ran out",
        _ => "no more came for a second",
    };
    say!(
        "  <- the app got {}, settled by {}: {why} ({})",
        shown(&notification["type"]),
        shown(&album["settled_by"]),
        shown(&album["completeness"])
    )?;
    for message in messages {
        let file = &message["files"][0];
        let state = match file["url"].as_str() {
            Some(url) => {
                let bytes = client.http.get(url).send().await?.error_for_status()?.bytes().await?;
                ensure!(file["sha256"] == hex(&Sha256::digest(&bytes)), "a file's URL served other bytes");
                format!("picture, {} kB, hash checked", bytes.len().div_ceil(1000))
            }
            None if file.is_null() => "text".into(),
            None => format!("picture {}: {}", shown(&file["state"]), shown(&file["reason"])),
        };
        let text = message["text"].as_str().map(|text| format!("{text:?}")).unwrap_or_default();
        say!("{}", format!("       {:<3} {state:<29} {text}", shown(&message["id"])).trim_end())?;
    }
    Ok(())
}
