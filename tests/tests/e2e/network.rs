//! Proxies, private certificates, and errors that name their cause.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use albumhook_tests::*;
use axum::{Router, http::StatusCode};
use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

/// Self-signed, for 127.0.0.1. Its key protects nothing.
const CERTIFICATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tls/loopback.pem");
const KEY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tls/loopback.key");

/// A server that greets each connection in its own way, and then joins it to one fixed mock.
struct Relay {
    address: String,
    connections: Arc<AtomicUsize>,
}

impl Relay {
    fn start<S, F>(to: &str, greet: impl Fn(TcpStream) -> F + Send + 'static) -> Self
    where
        S: AsyncRead + AsyncWrite + Unpin + Send,
        F: Future<Output = io::Result<S>> + Send + 'static,
    {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let relay = Self { address: listener.local_addr().unwrap().to_string(), connections: Arc::default() };
        let (to, connections) = (to.trim_start_matches("http://").to_owned(), relay.connections.clone());
        RUNTIME.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                connections.fetch_add(1, Ordering::SeqCst);
                let (to, greeted) = (to.clone(), greet(stream));
                tokio::spawn(async move {
                    let mut stream = greeted.await?;
                    io::copy_bidirectional(&mut stream, &mut TcpStream::connect(to).await?).await
                });
            }
        });
        relay
    }

    fn tls(to: &str) -> Self {
        let chain = vec![CertificateDer::from_pem_file(CERTIFICATE).unwrap()];
        let key = PrivateKeyDer::from_pem_file(KEY).unwrap();
        #[allow(deprecated, reason = "ring is the provider that the product uses")]
        let builder = ServerConfig::builder_with_provider(ring::default_provider().into());
        let config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
        let acceptor = TlsAcceptor::from(Arc::new(config));
        Self::start(to, move |stream| acceptor.accept(stream))
    }

    fn socks5(to: &str) -> Self {
        Self::start(to, |mut stream| async move {
            stream.read_exact(&mut [0; 3]).await?;
            stream.write_all(&[5, 0]).await?;
            stream.read_exact(&mut [0; 10]).await?;
            stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).await.map(|()| stream)
        })
    }

    fn tunnel(to: &str) -> Self {
        Self::start(to, |mut stream| async move {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.push(stream.read_u8().await?);
            }
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.map(|()| stream)
        })
    }

    fn was_used(&self) -> bool {
        self.connections.load(Ordering::SeqCst) > 0
    }
}

/// Moves the app and the platforms' APIs.
fn move_outside(serve: &Serve, url: &str) {
    serve.edit_config(|config| config.replace(&serve.outside.url, url));
}

fn start_with(serve: &mut Serve, variables: &str) {
    let cleared = "unset HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy";
    serve.start_as(&binary(), &format!("{cleared}; export NO_PROXY= {variables}"));
}

fn first_error(serve: &Serve) -> String {
    serve.send([Tg(7).text(1, "hi")]);
    until("a failed attempt", || Some(serve.list("/v1/notifications?").pop()?["last_error"].as_str()?.to_owned()))
}

#[track_caller]
fn saves_and_delivers_a_photo(serve: &Serve) {
    serve.send([Tg(7).photo(1, None)]);
    assert_eq!(outcomes(&serve.outside.heard(7, 1)[0]["data"]), ["stored"]);
}

#[test]
fn an_untrusted_certificate_is_named_by_the_service_and_the_command() {
    let mut serve = Serve::new("");
    move_outside(&serve, &format!("https://{}", Relay::tls(&serve.outside.url).address));
    start_with(&mut serve, "");
    assert!(first_error(&serve).contains("certificate is not trusted"));
    fails(serve.run("unregister shop"), &["certificate is not trusted"]);
}

#[test]
fn a_refused_connection_and_a_proxy_that_is_down_are_told_apart() {
    let (_closed, port) = reserve_port();
    let cases = [
        (String::new(), "connection was refused"),
        (format!("ALL_PROXY=socks5://127.0.0.1:{port}"), "through the proxy"),
        (format!("ALL_PROXY=http://127.0.0.1:{port}"), "through the proxy"),
        (format!("ALL_PROXY=http://127.0.0.1:{port} NO_PROXY=127.0.0.1"), "connection was refused"),
    ];
    for (variables, cause) in cases {
        let mut serve = Serve::new("");
        move_outside(&serve, &format!("http://127.0.0.1:{port}"));
        start_with(&mut serve, &variables);
        let error = first_error(&serve);
        assert!(error.contains(cause), "{variables}: {error}");
    }
}

#[test]
fn the_app_and_the_bot_api_are_reached_through_an_https_proxy_under_a_private_certificate() {
    let mut serve = Serve::new("");
    let proxy = Relay::tunnel(&Relay::tls(&serve.outside.url).address);
    let (_closed, port) = reserve_port();
    move_outside(&serve, &format!("https://127.0.0.1:{port}"));
    start_with(&mut serve, &format!("HTTPS_PROXY=http://{} SSL_CERT_FILE='{CERTIFICATE}'", proxy.address));
    saves_and_delivers_a_photo(&serve);
}

#[test]
fn the_app_and_the_bot_api_are_reached_through_a_socks_proxy() {
    let mut serve = Serve::new("");
    let proxy = Relay::socks5(&serve.outside.url);
    let (_closed, port) = reserve_port();
    move_outside(&serve, &format!("http://127.0.0.1:{port}"));
    start_with(&mut serve, &format!("ALL_PROXY=socks5://{}", proxy.address));
    saves_and_delivers_a_photo(&serve);
}

#[test]
fn a_payloads_url_never_uses_a_proxy() {
    let mut serve = Serve::new("");
    let proxy = Relay::socks5(&serve.outside.url);
    serve.edit_config(|config| config.replace("deliver_to", "# deliver_to"));
    start_with(&mut serve, &format!("ALL_PROXY=socks5://{}", proxy.address));
    serve.send([serve.up("c").image("A", Value::Null)]);
    until("the file", || serve.list("/v1/messages?").pop().filter(|message| outcomes(message) == ["stored"]));
    assert!(!proxy.was_used());
}

#[test]
fn aws_is_reached_only_under_a_trusted_certificate_and_is_tried_again() {
    let not_found = async || (StatusCode::BAD_REQUEST, r#"{"__type":"ParameterNotFound"}"#);
    let aws = mock(Router::new().fallback(not_found));
    for (roots, outcome, connections) in
        [(CERTIFICATE, "there is no albumhook stack", 1), ("/dev/null", "could not be reached", 2)]
    {
        let relay = Relay::tls(&aws);
        let variables = [
            ("AWS_ENDPOINT_URL", &*format!("https://{}", relay.address)),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "dummy"),
            ("AWS_SECRET_ACCESS_KEY", "dummy"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_MAX_ATTEMPTS", "2"),
            ("SSL_CERT_FILE", roots),
        ];
        let (serve, mut command) = (Serve::new(""), Command::new(binary()));
        command.args(["status", "--stack", "shop"]).env_clear().envs(variables).current_dir(serve.path(""));
        fails(command.output().unwrap(), &[outcome]);
        assert_eq!(relay.connections.load(Ordering::SeqCst), connections, "{outcome}");
    }
}
