//! What AWS would bill, counted from the calls that the real steps make in the simulation's world.

use std::time::Duration;

use albumhook_simulation::{Answer, Usage, World, on_virtual_clock, payloads::*};
use serde_json::Value;

use crate::Report;

/// What these deliveries use, from the first one's arrival until everything is delivered and at rest.
async fn usage(world: &World, payloads: Vec<Value>) -> Usage {
    world.state().memory.usage = Usage::default();
    // A call to AWS takes 10 ms on average, and each getFile, download and call to the app 100 ms.
    world.state().faults.latency = Duration::from_millis(10);
    world.state().usual_answer = Answer::Millis(100);
    for payload in payloads {
        world.send([payload]).await;
    }
    world.rest().await;
    world.state().memory.usage
}

fn telegram_album(chat: i64, first: i64, size: i64) -> Vec<Value> {
    let photos =
        (first..first + size).map(|id| Tg(5_550_000_000 + chat).full_photo(id, &format!("1431044576783{first:04}")));
    photos
        .enumerate()
        .map(|(n, photo)| if n == 0 { photo.with("/message/caption", "Is this one still available?") } else { photo })
        .collect()
}

pub fn measure(report: &mut Report) {
    on_virtual_clock(async {
        let world = World::new("");
        let mut albums = Vec::new();
        for chat in 0..50 {
            albums.push(usage(&world, telegram_album(chat, 1, 5)).await);
        }
        let mut median = |what: &str, measure: &dyn Fn(&Usage) -> f64| {
            report.samples(&format!("five-photo album: {what}"), albums.iter().map(measure).collect())
        };
        let write_units = median("write units", &|usage| usage.write_units);
        median("read units", &|usage| usage.read_units);
        median("SQS calls", &|usage| usage.sqs_calls as f64);
        median("invocations", &|usage| usage.invocations as f64);
        median("seconds of functions", &|usage| usage.seconds);
        let dollars = median("dollars a million photos", &|usage| usage.dollars() / 5.0 * 1e6);
        report.figure("album_write_units", write_units);
        report.figure("dollars_per_million_photos", dollars);

        // Telegram allows ten members, so the large album is UnifyPort's.
        let each = async |size: u64| {
            let members = (0..size).map(|index| Up::new("15550100").member(&noise(index, 20), index, Some(size)));
            usage(&World::new(""), members.collect()).await.dollars() / size as f64
        };
        let members = each(50).await / each(5).await;
        let after = async |earlier_albums: i64| {
            let world = World::new("");
            usage(&world, (0..earlier_albums).flat_map(|n| telegram_album(0, 10 + n * 5, 5)).collect()).await;
            usage(&world, telegram_album(0, 1, 5)).await.dollars()
        };
        let history = after(200).await / after(20).await;
        let members = report.samples("cost a message, 50 members over 5", vec![members]);
        let history = report.samples("cost a message, after 1,000 messages over after 100", vec![history]);
        report.figure("growth", members.max(history));
    });
}
