//! `init`.

use std::{
    fs::OpenOptions,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{hex, random_bytes, terminal::say};

pub fn run(path: &Path) -> Result<()> {
    let mut text = include_str!("albumhook.toml.in").to_owned();
    for blank in ["@API_KEY@", "@TELEGRAM_SECRET@", "@UNIFYPORT_SECRET@"] {
        text = text.replace(blank, &hex(&random_bytes()?));
    }
    for blank in ["@SHOP_SIGNING_SECRET@", "@SUPPORT_SIGNING_SECRET@"] {
        text = text.replace(blank, &format!("whsec_{}", STANDARD.encode(random_bytes()?)));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.write(true).create_new(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()));
    let explained = written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            anyhow!("it exists already, and was left as it is; move it away, or pass --config FILE")
        }
        _ => error.into(),
    });
    explained.with_context(|| path.display().to_string())?;
    Ok(say!(
        "Wrote {}, with fresh secrets. Set bot_token and deliver_to in it, then run `albumhook serve`.",
        path.display()
    )?)
}
