#![no_main]

use albumhook_core::{Secret, telegram};

libfuzzer_sys::fuzz_target!(|input: (Vec<&str>, Option<&[u8]>, &[u8])| {
    let (texts, token, body) = input;
    let secrets: Vec<_> = texts.iter().copied().map(Secret::new).collect();
    assert_eq!(
        telegram::verify(&secrets, token, body).is_ok(),
        texts.iter().any(|text| Some(text.as_bytes()) == token)
    );
});
