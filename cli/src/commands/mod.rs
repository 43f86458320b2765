//! One module for each command, or family of them.

mod albums;
mod doctor;
mod export;
mod init;
mod operate;
mod platform;
mod register;
mod send;

use albumhook_service::logging;
use anyhow::{Context as _, Result, ensure};
use clap::CommandFactory;

use crate::{
    args::{Args, Command, ConfigCommand, Place},
    client::Client,
    context::{Context, read_config},
    local::{Local, stop_signal},
    terminal::say,
};

pub async fn run(Args { place, command }: Args) -> Result<()> {
    match command {
        Command::Demo { keep } => crate::demo::run(keep).await,
        Command::Init => init::run(&place.config),
        Command::Serve => serve(&place).await,
        Command::Config(ConfigCommand::Check) => check(&place),
        Command::Config(ConfigCommand::Push) => push(&place).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "albumhook", &mut script);
            Ok(say!("{}", String::from_utf8_lossy(&script))?)
        }
        command => with_client(&Client::new(&Context::new(&place).await?)?, command).await,
    }
}

async fn with_client(client: &Client<'_>, command: Command) -> Result<()> {
    let source = |name: &str| client.context.source(name);
    match command {
        Command::Send { source: name, files, raw } => send::send(client, source(&name)?, &files, raw).await,
        Command::Sign { file } => send::sign(client.context, &file),
        Command::Register { source: name, replace, no_wait } => {
            register::register(client, source(&name)?, replace, !no_wait).await
        }
        Command::Unregister { source: name } => register::unregister(client, source(&name)?).await,
        Command::Doctor { source: name } => doctor::run(client, name.as_deref().map(source).transpose()?).await,
        Command::Albums(listing) => albums::run(client, "albums", listing).await,
        Command::Messages(listing) => albums::run(client, "messages", listing).await,
        Command::Notifications(listing) => operate::notifications(client, listing).await,
        Command::Quarantine(listing) => operate::quarantine(client, listing).await,
        Command::Erase { id, source, conversation, yes } => {
            operate::erase(client, id, source.zip(conversation), yes).await
        }
        Command::Demo { .. } | Command::Init | Command::Serve | Command::Config(_) | Command::Completions { .. } => {
            Ok(())
        }
    }
}

async fn serve(place: &Place) -> Result<()> {
    logging::start(tracing::Level::INFO, std::io::stderr);
    let stop = stop_signal()?;
    let local = Local::open(&place.config).await?;
    tracing::info!(url = local.url, console = format!("{}/console", local.url), "listening");
    local.run(stop).await;
    Ok(())
}

fn check(place: &Place) -> Result<()> {
    let config = read_config(&place.config)?;
    say!("The configuration is valid.")?;
    for source in config.sources.values() {
        let app = source.deliver_to.as_ref().map(|to| to.url.origin().ascii_serialization());
        say!("POST {} -> {}", source.route(), app.as_deref().unwrap_or("stored only: there is no deliver_to"))?;
    }
    if config.sources.is_empty() {
        say!("It has no source yet: add a [sources.NAME] table.")?;
    }
    Ok(())
}

async fn push(place: &Place) -> Result<()> {
    let context = Context::new(place).await?;
    ensure!(
        !context.config.sources.is_empty(),
        "the configuration has no source, so every delivery would be refused; add one"
    );
    let stack = context.stack.as_ref().context("name the stack with --stack NAME; `serve` reads the file by itself")?;
    stack.push(&context.config).await.context("the push stopped part of the way; run it again")?;
    Ok(say!("Pushed to the stack at {}. It takes effect within a minute.", stack.url())?)
}
