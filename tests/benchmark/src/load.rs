//! `serve` under load, beside an aiogram app.

use std::{
    fs,
    process::Stdio,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use albumhook_core::Time;
use albumhook_service::ports::{Clock, SystemClock};
use albumhook_simulation::payloads::*;
use axum::{Router, body::Bytes, routing::post};
use futures_util::future::join_all;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::sleep,
};

use crate::{Report, Running, ours, peer};

const CONNECTIONS: i64 = 32;

/// The notifications that the app has got, each with the time of its arrival.
type Heard = Arc<Mutex<Vec<(Time, Bytes)>>>;

struct Server {
    port: u16,
    _process: Running,
    _folder: TempDir,
}

/// Starts `serve`, delivering to `app`, or with none the aiogram app.
async fn start(app: Option<&str>) -> Server {
    // Not in the system's temporary folder, which may be memory and so make `fsync` free.
    let folder = tempfile::tempdir_in(crate::repository().join("target")).unwrap();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = app.map_or_else(|| peer("collector.py"), |_| ours("albumhook"));
    if let Some(app) = app {
        let deliver_to = format!("{{ url = '{app}', secrets = ['whsec_{}'] }}", "A".repeat(32));
        let source = format!(
            "{{ kind = 'telegram', secrets = ['secret'], bot_token = '1:token', api_url = '{app}', deliver_to = {deliver_to} }}"
        );
        // The aiogram app saves no files either.
        let config =
            format!("listen = '127.0.0.1:{port}'\npolicy = {{ download_files = false }}\nsources.shop = {source}");
        fs::write(folder.path().join("albumhook.toml"), config).unwrap();
        command.arg("serve").stderr(fs::File::create(folder.path().join("log")).unwrap());
    }
    let process =
        Running(command.env("PORT", port.to_string()).current_dir(&folder).stdout(Stdio::null()).spawn().unwrap());
    let deadline = Instant::now() + Duration::from_secs(30);
    while TcpStream::connect(("127.0.0.1", port)).await.is_err() {
        assert!(Instant::now() < deadline, "a server did not start");
        sleep(Duration::from_millis(20)).await;
    }
    Server { port, _process: process, _folder: folder }
}

async fn connect(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

/// As little of an HTTP client as will do, since it shares the machine with what it measures.
async fn post_update(stream: &mut TcpStream, body: &str) {
    let head = "POST /telegram/shop HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\nx-telegram-bot-api-secret-token: secret";
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).await.unwrap();
    let mut reply = Vec::with_capacity(512);
    // Our body is empty, and aiogram's is `{}`.
    while !(reply.ends_with(b"{}")
        || reply.ends_with(b"\r\n\r\n") && reply.windows(24).any(|line| line == b"albumhook-result: stored"))
    {
        assert!(
            stream.read_buf(&mut reply).await.unwrap() > 0 && reply.starts_with(b"HTTP/1.1 200"),
            "{}",
            String::from_utf8_lossy(&reply)
        );
    }
}

/// Each connection is a chat that sends five-photo albums, one update at a time.
async fn replies_a_second(server: &Server, length: Duration, pass: i64) -> f64 {
    let started = Instant::now();
    let chat = async |chat: i64| {
        let template = Tg(5_550_000_000 + chat).full_photo(0, "@ALBUM").with("/message/message_id", "@ID").to_string();
        let (mut stream, mut sent) = (connect(server).await, 0);
        while started.elapsed() < length {
            let body =
                template.replace("\"@ID\"", &(sent + 1).to_string()).replace("@ALBUM", &format!("{chat}0{}", sent / 5));
            post_update(&mut stream, &body).await;
            sent += 1;
        }
        sent
    };
    join_all((pass * CONNECTIONS..(pass + 1) * CONNECTIONS).map(chat)).await.into_iter().sum::<u32>() as f64
        / started.elapsed().as_secs_f64()
}

async fn app() -> (String, Heard) {
    let (heard, listener) = (Heard::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (log, url) = (heard.clone(), format!("http://{}/app", listener.local_addr().unwrap()));
    let take = move |body: Bytes| async move { log.lock().unwrap().push((SystemClock.now(), body)) };
    tokio::spawn(axum::serve(listener, Router::new().route("/app", post(take))).into_future());
    (url, heard)
}

/// At 200 lone messages a second. Each is due when it arrives, so this counts its commit and its revision too.
async fn added_p99_milliseconds(seconds: u32) -> f64 {
    let (url, heard) = app().await;
    let (server, started, count) = (start(Some(&url)).await, tokio::time::Instant::now(), seconds * 200);
    let chat = async |chat: u32| {
        let mut stream = connect(&server).await;
        for number in (chat..count).step_by(50) {
            tokio::time::sleep_until(started + Duration::from_millis(5) * number).await;
            post_update(
                &mut stream,
                &Tg(chat.into()).text((number + 1).into(), &SystemClock.now().to_string()).to_string(),
            )
            .await;
        }
    };
    join_all((0..50).map(chat)).await;
    while heard.lock().unwrap().len() < count as usize {
        assert!(started.elapsed().as_secs() < u64::from(seconds) + 30, "notifications are missing");
        sleep(Duration::from_millis(20)).await;
    }
    let sent = |body: &[u8]| {
        Time::parse(serde_json::from_slice::<Value>(body).unwrap()["data"]["caption"].as_str().unwrap()).unwrap()
    };
    let mut delays: Vec<_> = heard.lock().unwrap().iter().map(|(at, body)| at.since(sent(body))).collect();
    delays.sort();
    delays[delays.len() * 99 / 100].as_secs_f64() * 1e3
}

pub async fn measure(report: &mut Report, quick: bool) {
    let (rounds, seconds) = if quick { (1, 5) } else { (3, 10) };
    let (mut rates, mut delays) = ([Vec::new(), Vec::new()], Vec::new());
    for _ in 0..rounds {
        let (url, _heard) = app().await;
        for (app, rates) in [Some(url.as_str()), None].into_iter().zip(&mut rates) {
            let server = start(app).await;
            replies_a_second(&server, Duration::from_secs(1), 0).await;
            // Longer than the quiet period, so that albums are settling and being sent while it is measured.
            rates.push(replies_a_second(&server, Duration::from_secs(seconds.into()), 1).await);
        }
        delays.push(added_p99_milliseconds(seconds).await);
    }
    let [serve, aiogram] = rates;
    let ratio = report.samples("serve: replies a second", serve) / report.samples("aiogram: replies a second", aiogram);
    report.figure("serve_vs_aiogram", ratio);
    let delay = report.samples("serve: p99 from a message's sending to its notification, ms", delays);
    report.figure("added_p99_ms", delay);
}
