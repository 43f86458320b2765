//! `albums` and `messages`.

use anyhow::Result;
use reqwest::Method;
use serde_json::Value;

use super::{export, operate::list};
use crate::{
    args::{AlbumCommand, Listing},
    client::Client,
    terminal::{self, cell, say, shown, table, time},
};

pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn files(album: &Value) -> impl Iterator<Item = &Value> {
    elements(&album["messages"]).iter().flat_map(|message| elements(&message["files"]))
}

/// An id says by itself which of the two it is, so either command takes either.
pub fn collection_of(id: &str) -> &'static str {
    if id.starts_with("msg_") { "messages" } else { "albums" }
}

pub async fn run(client: &Client<'_>, what: &str, Listing { command, options }: Listing<AlbumCommand>) -> Result<()> {
    match command.unwrap_or(AlbumCommand::List) {
        AlbumCommand::List => {
            let header = ["ID", "ARRIVED (UTC)", "SOURCE", "CONVERSATION", "STATE", "FILES", "CAPTION"];
            list(client, what, &options, &header, row).await
        }
        AlbumCommand::Show { id } => {
            let album = client.get(&[collection_of(&id), &id], &[]).await?;
            if options.json { Ok(terminal::json(&album)?) } else { show(&album) }
        }
        AlbumCommand::Export { id, folder } => {
            let album = client.get(&[collection_of(&id), &id], &[]).await?;
            export::run(client, &album, &folder.unwrap_or(id.into())).await
        }
        AlbumCommand::RetryFiles { id } => {
            client.call(Method::POST, &[collection_of(&id), &id, "retry-files"], &[], None).await?;
            eprintln!("Its failed files will be tried again.");
            Ok(())
        }
    }
}

fn row(album: &Value) -> Vec<String> {
    let stored = files(album).filter(|file| file["state"] == "stored").count();
    vec![
        shown(&album["id"]),
        time(&album["created_at"]),
        shown(&album["source"]),
        cell(&album["conversation_id"], 30),
        shown(&album["state"]),
        format!("{stored}/{}", files(album).count()),
        cell(&album["caption"], 40),
    ]
}

fn show(album: &Value) -> Result<()> {
    let facts = [
        "id",
        "source",
        "conversation_id",
        "sender_id",
        "direction",
        "state",
        "completeness",
        "expected_total",
        "moved_to",
    ];
    let conflicts = Some("conflicts").filter(|name| !elements(&album[name]).is_empty());
    let known = facts.into_iter().chain(conflicts).filter(|name| !album[name].is_null());
    table(&[], known.map(|name| vec![name.replace('_', " "), shown(&album[name])]))?;

    say!()?;
    let mut rows = Vec::new();
    for message in elements(&album["messages"]) {
        let text = if message["deleted"] == true { "(deleted)".into() } else { cell(&message["text"], 200) };
        let lead = [shown(&message["id"]), time(&message["received_at"])];
        let file = |file: &Value| {
            let reason = file["reason"].as_str().map(|reason| format!(": {reason}")).unwrap_or_default();
            [shown(&file["kind"]), shown(&file["state"]) + &terminal::text(&reason), cell(&file["name"], 40)]
        };
        let mut files: Vec<_> = elements(&message["files"]).iter().map(file).collect();
        files.resize(files.len().max(1), ["-", "-", "-"].map(String::from));
        rows.extend(files.into_iter().map(|file| [&lead[..], &file, std::slice::from_ref(&text)].concat()));
    }
    table(&["MESSAGE", "ARRIVED (UTC)", "FILE", "STATE", "NAME", "TEXT"], rows)?;

    say!()?;
    let revision = |made: &Value| {
        let members = elements(&made["message_ids"]).len().to_string();
        vec![
            shown(&made["revision"]),
            time(&made["at"]),
            shown(&made["type"]),
            shown(&made["settled_by"]),
            members,
            shown(&made["notification_id"]),
        ]
    };
    Ok(table(
        &["REVISION", "AT (UTC)", "TYPE", "SETTLED BY", "MEMBERS", "NOTIFICATION"],
        elements(&album["revisions"]).iter().map(revision),
    )?)
}
