//! `notifications`, `quarantine` and `erase`.

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::Method;
use serde_json::{Value, json};

use super::albums::{collection_of, elements, files};
use crate::{
    args::{ListOptions, Listing, NotificationCommand, QuarantineCommand},
    client::Client,
    terminal::{self, cell, confirm, say, shown, table, time},
};

/// Prints one of the API's lists, as a table or as JSON.
pub async fn list(
    client: &Client<'_>,
    what: &str,
    options: &ListOptions,
    header: &[&str],
    row: fn(&Value) -> Vec<String>,
) -> Result<()> {
    let filters = [("source", &options.source), ("conversation_id", &options.conversation), ("state", &options.state)];
    let query: Vec<_> = filters.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))).collect();
    let (items, next) = client.list(what, &query, options.limit as usize, options.cursor.clone()).await?;
    if options.json {
        return Ok(terminal::json(&json!({ "items": items, "next": next }))?);
    }
    if items.is_empty() {
        say!("Nothing matches.")?
    } else {
        table(header, items.iter().map(row))?
    }
    if let Some(next) = next {
        eprintln!("There may be more: raise --limit, or go on with --cursor {}", terminal::text(&next));
    }
    Ok(())
}

pub async fn notifications(
    client: &Client<'_>,
    Listing { command, options }: Listing<NotificationCommand>,
) -> Result<()> {
    match command.unwrap_or(NotificationCommand::List) {
        NotificationCommand::List => {
            let row = |one: &Value| {
                let fields = ["source", "type", "state", "attempts", "last_error"].map(|name| shown(&one[name]));
                [shown(&one["id"]), time(&one["created_at"])].into_iter().chain(fields).collect()
            };
            list(
                client,
                "notifications",
                &options,
                &["ID", "MADE (UTC)", "SOURCE", "TYPE", "STATE", "ATTEMPTS", "LAST ERROR"],
                row,
            )
            .await?;
        }
        NotificationCommand::Show { id } => {
            let one = client.get(&["notifications", &id], &[]).await?;
            if options.json {
                return Ok(terminal::json(&one)?);
            }
            let facts = ["id", "type", "source", "subject_id", "state", "created_at", "next_attempt_at", "attempts"];
            let attempt = |made: &Value| {
                vec![time(&made["at"]), made["error"].as_str().map_or("accepted".into(), terminal::text)]
            };
            let facts = facts.map(|name| vec![name.replace('_', " "), shown(&one[name])]);
            table(&[], facts.into_iter().chain(elements(&one["attempt_log"]).iter().map(attempt)))?;
        }
        NotificationCommand::Send { id: Some(id), .. } => {
            client.call(Method::POST, &["notifications", &id, "send"], &[], None).await?;
            eprintln!("It will be sent.");
        }
        NotificationCommand::Send { id: None, since } => {
            let (source, state) =
                options.source.zip(options.state).context("give a notification's id, or both --source and --state")?;
            let body = json!({ "source": source, "state": state, "since": since });
            client.call(Method::POST, &["notifications", "send"], &[], Some(body)).await?;
            eprintln!(
                "They will be sent, in each conversation's order. Follow them with `albumhook notifications --state pending`."
            );
        }
    }
    Ok(())
}

pub async fn quarantine(client: &Client<'_>, Listing { command, options }: Listing<QuarantineCommand>) -> Result<()> {
    let Some(QuarantineCommand::Delete { id, yes }) = command else {
        let row = |kept: &Value| {
            let body = STANDARD.decode(kept["body_base64"].as_str().unwrap_or_default()).unwrap_or_default();
            let start = cell(&String::from_utf8_lossy(&body).into(), 50);
            vec![shown(&kept["id"]), time(&kept["received_at"]), shown(&kept["source"]), shown(&kept["reason"]), start]
        };
        return list(client, "quarantine", &options, &["ID", "ARRIVED (UTC)", "SOURCE", "REASON", "BODY"], row).await;
    };
    confirm("Erase this body from the quarantine?", yes)?;
    client.call(Method::DELETE, &["quarantine", &id], &[], None).await?;
    eprintln!("Erased.");
    Ok(())
}

pub async fn erase(
    client: &Client<'_>,
    id: Option<String>,
    conversation: Option<(String, String)>,
    yes: bool,
) -> Result<()> {
    if let Some(id) = id {
        let path = [collection_of(&id), &id];
        let album = client.get(&path, &[]).await?;
        let (messages, files) = (elements(&album["messages"]).len(), files(&album).count());
        let place = format!("conversation {} of {}", shown(&album["conversation_id"]), shown(&album["source"]));
        confirm(&format!("Erase {messages} messages and {files} files in {place}?"), yes)?;
        client.call(Method::DELETE, &path, &[], None).await?;
    } else {
        let (source, id) = conversation.context("give an id, or both --source and --conversation")?;
        confirm(
            &format!("Erase everything in conversation {} of {}?", terminal::text(&id), terminal::text(&source)),
            yes,
        )?;
        client.call(Method::POST, &["erasures"], &[], Some(json!({ "source": source, "conversation_id": id }))).await?;
    }
    eprintln!("Erased.");
    Ok(())
}
