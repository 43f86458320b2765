//! The address classifier. Nothing here opens a connection.

use albumhook_core::address::{is_public, may_fetch};

#[test]
fn only_public_addresses_pass() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.169.254 172.31.0.1 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 \
                   224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::7f00:1 fc00::1 fd00:ec2::254 fe80::1 ff02::1 \
                   2001::1 2001:db8::1 2002:7f00:1::";
    for address in private.split_whitespace() {
        assert!(!is_public(address.parse().unwrap()), "{address}");
    }
    for address in
        ["1.1.1.1", "100.128.0.1", "172.32.0.1", "2606:4700::1", "2001:4860::1", "::ffff:1.1.1.1", "64:ff9b::101:101"]
    {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}

#[test]
fn a_url_must_be_https_and_no_private_literal_in_any_spelling() {
    let refused = [
        "http://example.com/",
        "file:///a",
        "https://2130706433/",
        "https://0x7f.1/",
        "https://[::ffff:7f00:1]/",
        "https://a.example@10.0.0.1/",
    ];
    for url in refused {
        assert!(!may_fetch(&url.parse().unwrap()), "{url}");
    }
    assert!(may_fetch(&"https://cdn.example.com:8443/a?b".parse().unwrap()));
}
