//! Loading and splitting the configuration.

use std::time::Duration;

use albumhook_core::config::{Config, ConfigError, Role};

const GOOD: &str = r#"api_keys = ["env:KEY"]
[policy]
quiet_seconds = 5
[sources.shop]
kind = "telegram"
secrets = ["SECRET-telegram"]
bot_token = "12:SECRET-bot"
deliver_to = { url = "https://app.test/SECRET-path", secrets = ["whsec_SECRETSECRETSECRETSECRETSECRETSE"] }
policy = { max_wait_seconds = 0.5 }
[sources.support]
kind = "unifyport"
secrets = ["SECRET-unifyport"]
api_key = "env:UNSET"
"#;

fn parse(text: &str) -> Result<Config, ConfigError> {
    Config::parse(text, &|name| (name == "KEY").then(|| "SECRET-api\r\n".into()))
}

#[test]
fn a_source_overrides_the_common_policy_which_overrides_the_defaults() {
    let config = parse(GOOD).unwrap();
    let policy = &config.sources["shop"].policy;
    assert_eq!([policy.quiet, policy.max_wait, policy.file_wait], [5000, 500, 30_000].map(Duration::from_millis));
    assert_eq!((config.api_keys[0].expose(), config.sources["shop"].bot_id.as_str()), ("SECRET-api", "12"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    assert_eq!(parse(&format!("\u{feff}{}", GOOD.replace('\n', "\r\n"))), parse(GOOD));
}

#[test]
fn each_fault_is_named_by_its_key_or_line_and_quotes_no_secret() {
    let cases = [
        ("quiet_seconds", "quite_seconds", "policy.quite_seconds"),
        ("= 5", "= -1", "policy.quiet_seconds"),
        ("= 5", "= nan", "policy.quiet_seconds"),
        ("quiet_seconds = 5", "late = 'never'", "policy.late"),
        ("quiet_seconds = 5", "retention_days = 0", "policy.retention_days"),
        ("env:KEY", "env:UNSET", "api_keys"),
        (r#"["SECRET-telegram"]"#, r#""SECRET-telegram""#, "sources.shop.secrets"),
        (r#"["SECRET-telegram"]"#, "[]", "sources.shop.secrets"),
        (r#"["SECRET-telegram"]"#, "[SECRET-telegram]", "line 6"),
        ("SECRET-telegram", "", "sources.shop.secrets"),
        ("SECRET-telegram", "SECRET!", "sources.shop.secrets"),
        ("SECRET-unifyport", "SECRET-telegram", "sources.support.secrets"),
        ("12:SECRET-bot", "SECRET-bot", "sources.shop.bot_token"),
        ("bot_token", "token", "sources.shop.token"),
        ("whsec_", "", "sources.shop.deliver_to.secrets"),
        ("https://app", "app", "sources.shop.deliver_to.url"),
        ("sources.support", "sources.'a/b'", "sources.a/b"),
        (
            "api_key = \"env:UNSET\"",
            "deliver_to = { url = 'https://a.test', secrets = ['SECRET'], format = 'telegram' }",
            "sources.support.deliver_to.format",
        ),
    ];
    for (good, bad, place) in cases {
        let error = parse(&GOOD.replace(good, bad)).unwrap_err();
        assert_eq!(error.place, place);
        assert!(!error.to_string().contains("SECRET"), "{error}");
    }
}

#[test]
fn each_role_gets_only_the_secrets_that_it_uses() {
    let config = parse(GOOD).unwrap();
    let secrets = ["SECRET-api", "SECRET-telegram", "SECRET-unifyport", "SECRET-bot", "SECRET-path", "whsec_"];
    let seen = |role| {
        let share = serde_json::to_string(&config.share_of(role)).unwrap();
        secrets.into_iter().filter(|secret| share.contains(secret)).collect::<Vec<_>>().join(" ")
    };
    let expected = ["", "SECRET-bot", "SECRET-path whsec_", "SECRET-api", "SECRET-telegram", "SECRET-unifyport"];
    assert_eq!(Role::all().map(seen).collect::<Vec<_>>(), expected);
    assert!(!format!("{:?}", config.api_keys).contains("SECRET"));
}
