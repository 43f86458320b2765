//! The whole system in one process: the same service as on AWS, on SQLite, a folder and timers.

mod folder;
mod server;
mod slots;
mod sqlite;
mod timers;

use std::{
    fs::{DirBuilder, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use albumhook_core::config::Config;
use albumhook_service::{
    Error, Loader, Ports, Registry, Service, Settings, api_router, ports::SystemClock, web::Http, webhook_router,
};
use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use axum::Router;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use self::timers::Timers;
pub use self::{folder::Folder, sqlite::SqliteTable};
use crate::context::{base, local_url, read_config};

const SWEEP_EVERY: Duration = Duration::from_secs(5);
/// The file is read again this often, so a secret can be rotated with no restart.
const CONFIG_LIFETIME: Duration = Duration::from_secs(2);
/// How long a shutdown waits for requests, and then for steps.
const REQUEST_GRACE: Duration = Duration::from_secs(25);
const STEP_GRACE: Duration = Duration::from_secs(5);

struct ConfigFile(PathBuf);

#[async_trait]
impl Loader for ConfigFile {
    async fn load(&self) -> Result<Config, Error> {
        read_config(&self.0).map_err(|error| Error::Unavailable("the configuration", format!("{error:#}")))
    }
}

/// A system that has its folder and its port, and is ready to run.
pub struct Local {
    /// Where this machine reaches it.
    pub url: String,
    service: Arc<Service>,
    timers: Arc<Timers>,
    listener: TcpListener,
    router: Router,
    lock: File,
}

impl Local {
    /// Opens the folder and the port that the configuration file at `path` names.
    pub async fn open(path: &Path) -> Result<Self> {
        let config = read_config(path)?;
        let data_dir = path.parent().unwrap_or(Path::new("")).join(&config.data_dir);
        let in_data_dir = || format!("data_dir {}", data_dir.display());
        let lock = lock(&data_dir).with_context(in_data_dir)?;
        let table = SqliteTable::open(&data_dir.join("albumhook.sqlite")).with_context(in_data_dir)?;
        let remedy = || format!("cannot listen on {}; change `listen`, or stop what is using that port", config.listen);
        let listener = TcpListener::bind(config.listen).await.with_context(remedy)?;
        let url = local_url(listener.local_addr()?);
        let folder =
            Folder::open(&data_dir, config.public_url.as_ref().map_or(url.clone(), base)).with_context(in_data_dir)?;
        // The usual soft limit is lower than our limit on connections. If it stays so, some of them wait.
        let _ = rlimit::increase_nofile_limit(65_536);

        let (folder, registry) = (Arc::new(folder), Arc::new(Registry::default()));
        let timers = Timers::new(registry.clone());
        let ports = Ports {
            table: Arc::new(table),
            queue: timers.clone(),
            blobs: folder.clone(),
            web: Arc::new(Http::default()),
            clock: Arc::new(SystemClock),
            meter: registry.clone(),
        };
        let service = Arc::new(Service::alone(ports, Settings::new(ConfigFile(path.into()), CONFIG_LIFETIME)));
        timers.work_for(&service);
        let router =
            api_router(service.clone(), Some(registry)).merge(webhook_router(service.clone())).merge(folder.router());
        Ok(Self { url, service, timers, listener, router, lock })
    }

    /// Runs until `stop` is ready, and then finishes what it has begun.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { service, timers, listener, router, lock, .. } = self;
        let stopping = CancellationToken::new();
        let server = tokio::spawn(server::serve(listener, router, stopping.clone()));
        let sweeper = tokio::spawn(sweep_forever(service.clone()));
        stop.await;
        tracing::info!("stopping");
        stopping.cancel();
        sweeper.abort();
        let answered = timeout(REQUEST_GRACE, server).await.is_ok();
        let finished = timeout(STEP_GRACE, timers.finish()).await.is_ok();
        tracing::info!(answered, finished, "stopped");
        drop(lock);
    }
}

async fn sweep_forever(service: Arc<Service>) {
    let mut result = service.resume().await;
    loop {
        if let Err(error) = result {
            tracing::error!(%error, "a sweep failed");
        }
        tokio::time::sleep(SWEEP_EVERY).await;
        result = service.sweep().await;
    }
}

/// Makes the folder, and makes this the only process on it: a start drops every lease, which is safe only then.
fn lock(data_dir: &Path) -> Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(data_dir)?;
    let file = File::create(data_dir.join("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            bail!("another albumhook is using it; stop that one, or choose another data_dir")
        }
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Listens for SIGTERM and Ctrl-C from now on, and returns what waits for one.
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
