//! DynamoDB, SQS, Parameter Store, S3 and a file host, as one stub over TLS that does next to nothing.

use std::{
    collections::HashMap,
    path::Path,
    process::Command,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{Request, State},
    response::{IntoResponse, Response},
    serve::Listener,
};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
    server::TlsStream,
};

pub const FILE_MEBIBYTES: usize = 100;

#[derive(Default)]
pub struct Stub {
    pub parameters: HashMap<String, String>,
    /// Added to each call, to tell calls in series from calls side by side.
    pub delay: Duration,
    /// When each call began and ended.
    pub calls: Vec<(Instant, Instant)>,
    pub transactions: usize,
    pub last_transaction: Bytes,
    pub sends: usize,
    pub last_sends: [Bytes; 2],
    pub uploaded: usize,
}

pub type Shared = Arc<Mutex<Stub>>;

struct Tls(TcpListener, TlsAcceptor);

impl Listener for Tls {
    type Io = TlsStream<TcpStream>;
    type Addr = ();

    async fn accept(&mut self) -> (Self::Io, ()) {
        loop {
            let (stream, _) = self.0.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, ());
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Leaves `roots.pem` in `folder`: the system's roots and ours, so that every client loads as many as in production.
/// Returns a URL for each service, since each is a host and a connection of its own on AWS.
pub async fn start(folder: &Path, stub: &Shared) -> [String; 3] {
    let script = "openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=ca -addext keyUsage=keyCertSign
        openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=stub -CA ca.pem -CAkey ca.key \
          -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        cat /etc/ssl/certs/ca-certificates.crt ca.pem > roots.pem";
    assert!(Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap().status.success());
    let certificate = CertificateDer::from_pem_file(folder.join("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
    #[allow(deprecated, reason = "it is the provider that the functions use")]
    let config = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let mut urls = Vec::new();
    for _ in 0..3 {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        urls.push(format!("https://{}", listener.local_addr().unwrap()));
        let serve =
            axum::serve(Tls(listener, acceptor.clone()), Router::new().fallback(answer).with_state(stub.clone()));
        tokio::spawn(serve.into_future());
    }
    urls.try_into().unwrap()
}

async fn answer(State(stub): State<Shared>, request: Request) -> Response {
    let (began, (head, body)) = (Instant::now(), request.into_parts());
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let Some(target) = head.headers.get("x-amz-target") else {
        stub.lock().unwrap().uploaded += if head.method == "PUT" { body.len() } else { 0 };
        let megabyte = Bytes::from(vec![7; 1 << 20]);
        return match (head.method.as_str(), head.uri.query().is_some_and(|query| query.starts_with("uploads"))) {
            ("GET", _) => Body::from_stream(stream::repeat(megabyte).take(FILE_MEBIBYTES).map(Ok::<_, std::io::Error>))
                .into_response(),
            ("POST", true) => {
                "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>".into_response()
            }
            ("POST", false) => "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>".into_response(),
            _ => [("etag", "\"1\"")].into_response(),
        };
    };
    let delay = stub.lock().unwrap().delay;
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    let (mut stub, parse) = (stub.lock().unwrap(), |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap());
    stub.calls.push((began, Instant::now()));
    let reply = match target.to_str().unwrap().rsplit('.').next().unwrap() {
        "GetParameter" => json!({ "Parameter": { "Value": stub.parameters[parse(&body)["Name"].as_str().unwrap()] } }),
        "TransactWriteItems" => {
            (stub.transactions, stub.last_transaction) = (stub.transactions + 1, body);
            json!({})
        }
        "SendMessage" | "SendMessageBatch" => {
            let turn = stub.sends % 2;
            (stub.sends, stub.last_sends[turn]) = (stub.sends + 1, body);
            json!({ "MessageId": "1", "Successful": [], "Failed": [] })
        }
        // The downloader's read finds the message that a route has just stored.
        "BatchGetItem" => {
            json!({ "Responses": { "table": [parse(&stub.last_transaction)["TransactItems"][0]["Put"]["Item"]] } })
        }
        _ => json!({}),
    };
    ([("content-type", "application/x-amz-json-1.0")], reply.to_string()).into_response()
}
