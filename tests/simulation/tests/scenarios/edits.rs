//! Edits, deletions and history.

use crate::prelude::*;

/// An album without what depends on when things arrived.
fn content(mut album: Value) -> Value {
    for message in album["messages"].as_array_mut().unwrap() {
        message["received_at"].take();
        for file in message["files"].as_array_mut().unwrap() {
            (file["url"], file["key"]) = (Value::Null, Value::Null);
        }
    }
    json!([album["caption"], album["messages"], album["completeness"], album["state"]])
}

async fn ends_the_same_in_any_order(payloads: &[Value], caption: &str) {
    let expected = content(after("", payloads.to_vec()).await.albums(false).await.remove(0));
    assert_eq!(expected[0], caption);
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut shuffled: Vec<_> =
            payloads.iter().flat_map(|payload| vec![payload.clone(); rng.usize(1..=2)]).collect();
        rng.shuffle(&mut shuffled);
        let world = World::new("");
        for payload in shuffled {
            world.send([payload]).await;
            world.wait([0.0, 0.0, 1.0, 40.0][rng.usize(..4)]).await;
        }
        world.rest().await;
        assert_eq!(content(world.albums(false).await.remove(0)), expected, "seed {seed}");
        assert_eq!(story(&world).iter().filter(|line| line.contains("ready")).count(), 1, "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn unifyport_messages_edits_deletions_and_history_end_the_same_in_any_order() {
    let [a, b, c] = [("A", 0), ("B", 1), ("C", 2)].map(|(id, index)| UP.member(id, index, Some(4)));
    let text = |event: &Value, text: &str| event.clone().with("/data/message/text", text);
    let new_file = UP.edit("B", "b2", 3).with("/data/message/attachments", vec![UP.attachment("new")]);
    let history = UP.history(&[text(&a, "old"), text(&c, "filled"), text(&UP.member("D", 3, Some(4)), "gone")]);
    let payloads = [
        text(&a, "a"),
        text(&b, "b"),
        c,
        UP.edit("A", "a2", -5),
        UP.edit("A", "a3", 9),
        new_file,
        UP.deletion("D"),
        history,
    ];
    ends_the_same_in_any_order(&payloads, "a3\nb2\nfilled").await;
}

#[tokio::test(start_paused = true)]
async fn telegram_messages_and_edits_end_the_same_in_any_order() {
    let caption = |id, text: &str| CHAT.photo(id, G).with("/message/caption", text);
    let new_file = caption(1, "newest").with("/message/photo", CHAT.photo(9, G)["message"]["photo"].clone());
    let payloads = [
        caption(1, "a"),
        caption(2, "b"),
        Tg::edit(&caption(1, "newer"), 5),
        Tg::edit(&new_file, 9),
        Tg::edit(&CHAT.photo(2, G), 2),
    ];
    ends_the_same_in_any_order(&payloads, "newest").await;
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_changes_only_dates_and_file_ids_makes_no_revision() {
    let world = after("", [CHAT.photo(1, None)]).await;
    world.send([Tg::edit(&CHAT.photo(1, None).with("/message/photo/0/file_id", "other"), 5)]).await;
    world.rest().await;
    assert_eq!(story(&world), ["message.ready 1"]);
    assert_eq!(world.state().fetched.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn history_is_backfilled_and_the_same_message_live_is_still_ready() {
    let world = after("", [UP.history(&[UP.text("A", "hi")])]).await;
    world.send([UP.text("A", "hi")]).await;
    world.rest().await;
    assert_eq!(story(&world), ["message.backfilled A", "message.ready A"]);
    assert_eq!(last(&world)["messages"][0]["event_type"], "message.received");
}

#[tokio::test(start_paused = true)]
async fn a_large_batch_of_history_is_expanded_in_slices() {
    let batch = UP.history(&(0..400).map(|id| UP.text(&id.to_string(), "old")).collect::<Vec<_>>());
    let world = World::new("");
    world.state().faults.latency = std::time::Duration::from_millis(900);
    assert_eq!(world.send([batch.clone(), batch]).await, [Receipt::Stored, Receipt::Duplicate]);
    world.rest().await;
    assert_eq!(story(&world).len(), 400);
}

#[tokio::test(start_paused = true)]
async fn a_business_deletion_marks_its_messages() {
    let business = |id| json!({"update_id": id, "business_message": CHAT.photo(id, G)["message"].clone().with("/business_connection_id", "b").with("/caption", format!("c{id}"))});
    let world = after("", [business(1), business(2)]).await;
    let deleted = json!({"business_connection_id": "b", "chat": {"id": 7}, "message_ids": [1, 99]});
    world.send([json!({"update_id": 3, "deleted_business_messages": deleted})]).await;
    world.rest().await;
    let album = last(&world);
    assert_eq!(
        (&album["caption"], &album["changes"]),
        (&json!("c2"), &json!([{"kind": "deleted", "message_id": "1"}]))
    );
}
