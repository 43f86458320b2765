//! What each released format left in storage, under `tests/formats`, and what must still be read from it.
//!
//! A format's folder has `data/`, a data folder of `serve`; `table.json`, the same items in DynamoDB's own JSON; and
//! `expected.json`, what the API gave. Once a format is released, its folder never changes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use rusqlite::Connection;

use crate::*;

pub fn all() -> Vec<PathBuf> {
    let mut formats: Vec<_> =
        fs::read_dir(repository().join("tests/formats")).unwrap().map(|entry| entry.unwrap().path()).collect();
    formats.sort();
    formats
}

fn erased_message() -> Value {
    Tg(9001).text(9, "erased")
}

/// Stores one of everything, and saves it as a format's folder.
pub fn write(serve: &mut Serve, format: &Path) {
    let (chat, up) = (Tg(9001), serve.up("format"));
    serve.outside.script("POST app", [(410, json!({}))]);
    serve.send([chat.text(1, "dead")]);
    serve.listed("/v1/notifications?state=dead", 1);
    serve.send([erased_message()]);
    assert_eq!(
        serve.status(&format!(
            "DELETE /v1/messages/{}",
            serve.outside.heard(9001, 1)[0]["data"]["id"].as_str().unwrap()
        )),
        204
    );
    // It compresses to just over what an item holds.
    let large = up.text("large", "in the bucket").with("/data/padding", noise(1, 475_000));
    let expired = up.member("B", 1, Some(2)).with("/data/message/attachments/0/expired", true);
    serve.send([
        chat.photo(2, G).with("/message/caption", "é 📷"),
        chat.press(3, "yes"),
        up.member("A", 0, Some(2)),
        expired,
        large,
    ]);
    serve.send([
        up.history(&[up.text("old", "old")]),
        up.edit("waiting", "edited early", 5),
        json!({"not": "an event"}),
    ]);
    serve.outside.heard(9001, 3);
    serve.send([chat.photo(4, G)]);
    serve.listed("/v1/notifications?state=held", 1);
    serve.listed("/v1/notifications?state=delivered", 5);
    let mut expected = json!({});
    for what in ["albums", "messages", "notifications"] {
        for mut one in serve.list(&format!("/v1/{what}?")) {
            let path = format!("/v1/{what}/{}", one["id"].as_str().unwrap());
            without_what_varies(&mut one);
            expected[path] = one;
        }
    }
    // Work that is unfinished: an album and a mark that wait for a third member.
    let unfinished = |id, index| {
        serve.up("unfinished").text(id, "").with("/data/message/album", json!({"id": "G", "index": index, "total": 3}))
    };
    serve.send([unfinished("A", 0)]);
    serve.listed("/v1/albums?", 3);
    serve.send([unfinished("B", 1)]);
    serve.process = None;

    let database = Connection::open(serve.path("data/albumhook.sqlite")).unwrap();
    fs::create_dir_all(format.join("data")).unwrap();
    database.execute("VACUUM INTO ?", [format.join("data/albumhook.sqlite").to_str()]).unwrap();
    succeeds(Command::new("cp").arg("-R").arg(serve.path("data/blobs")).arg(format.join("data")).output().unwrap());
    fs::write(format.join("expected.json"), format!("{expected:#}\n")).unwrap();
    fs::write(format.join("table.json"), format!("{:#}\n", dynamodb_items(&database))).unwrap();
}

fn dynamodb_items(database: &Connection) -> Value {
    let sql =
        "SELECT p, s, p0, s0, p1, s1, p2, s2, version, substr(body, 1, length) FROM items JOIN slots ON id = slot";
    let item = |row: &rusqlite::Row<'_>| {
        let mut item = json!({ "v": { "N": row.get::<_, u64>(8)?.to_string() }, "b": { "B": STANDARD.encode(row.get::<_, Vec<u8>>(9)?) } });
        for (column, name) in ["p", "s", "dp", "ds", "lp", "ls", "cp", "cs"].into_iter().enumerate() {
            row.get::<_, Option<String>>(column)?.into_iter().for_each(|text| item[name] = json!({ "S": text }));
        }
        Ok(item)
    };
    database.prepare(sql).unwrap().query_map([], item).unwrap().map(Result::unwrap).collect()
}

/// Drops what differs between systems, and the padding, of which the length is enough.
fn without_what_varies(album: &mut Value) {
    for message in album.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(padding) = message["raw"].get_mut("padding") {
            *padding = padding.as_str().unwrap().len().into();
        }
        for file in message["files"].as_array_mut().unwrap() {
            file.as_object_mut().unwrap().retain(|name, _| name != "url" && name != "bucket");
        }
    }
}

/// Whether `found` has all that `expected` has. A later release may add fields.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| found.get(name).is_some_and(|found| includes(found, field)))
        }
        (Value::Array(found), Value::Array(all)) => {
            found.len() == all.len() && found.iter().zip(all).all(|(a, b)| includes(a, b))
        }
        _ => found == expected,
    }
}

pub fn assert_opens_whole(system: &System, format: &Path) {
    let expected: Value = serde_json::from_slice(&fs::read(format.join("expected.json")).unwrap()).unwrap();
    for (path, expected) in expected.as_object().unwrap() {
        let mut found = system.get(path);
        for file in found
            .get("messages")
            .map(|_| files(&found))
            .unwrap_or_default()
            .iter()
            .filter(|file| file["state"] == "stored")
        {
            let saved = fs::read(format.join("data/blobs").join(file["key"].as_str().unwrap())).unwrap();
            assert_eq!(http().get(file["url"].as_str().unwrap()).send().unwrap().bytes().unwrap(), saved);
        }
        without_what_varies(&mut found);
        assert!(includes(&found, expected), "{path} was {expected:#} and is {found:#}");
    }
    assert_eq!(system.list("/v1/albums?source=shop&conversation_id=9001").len(), 1);
    assert!(
        system
            .list("/v1/quarantine?source=support")
            .iter()
            .any(|kept| kept["body_base64"] == STANDARD.encode(r#"{"not":"an event"}"#))
    );

    // Keys, tombstones, waiting edits and unfinished work still mean what they meant.
    for old in [erased_message(), Tg(9001).photo(4, G), Tg(9001).press(3, "yes")] {
        assert_eq!(system.post(&old).unwrap().headers()["albumhook-result"], "duplicate");
    }
    let last =
        system.up("unfinished").text("C", "").with("/data/message/album", json!({"id": "G", "index": 2, "total": 3}));
    system.send([system.up("format").text("waiting", "original"), last]);
    assert_eq!(system.outside.heard("format", 1)[0]["data"]["caption"], "edited early");
    until("the unfinished album", || {
        system.outside.heard("unfinished", 1).into_iter().find(|body| ids(&body["data"]) == ["A", "B", "C"])
    });
}
