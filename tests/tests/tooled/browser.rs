//! The console in headless Chromium. The steps are in `tests/browser/console.mjs`.

use albumhook_tests::*;

const HOSTILE: &str = "<script>alert(1)</script><img src=x onerror=alert(2)><b>\"&amp;\u{1b}[31m";

#[test]
#[ignore = "needs tests/run"]
fn an_operator_signs_in_sees_pictures_releases_retries_and_erases() {
    let _turn = crate::alone();
    let serve = Serve::started("late = 'review'");
    let (up, picture) = (serve.up("c"), std::fs::read(repository().join("docs/console.png")).unwrap());
    serve.outside.state().files.extend(["c-A", "c-B", "c-C"].map(|name| (name.into(), picture.clone())));
    serve.outside.script("GET c-B", [(410, json!({}))]);
    let first =
        up.member("A", 0, None).with("/data/message/text", HOSTILE).with("/data/message/attachments/0/title", HOSTILE);
    serve.send([first, up.member("B", 1, None), up.text("T", HOSTILE), json!({ "text": HOSTILE })]);
    serve.outside.heard("c", 2);
    serve.send([up.member("C", 2, None)]);
    serve.listed("/v1/notifications?state=held", 1);

    let mut browser =
        Running(crate::script("tests/browser/console.mjs").args([&serve.url, API_KEY, HOSTILE]).spawn().unwrap());
    assert!(until("the browser", || browser.0.try_wait().unwrap()).success());
    assert_eq!(serve.outside.heard("c", 3)[2]["type"], "album.updated");
    assert!(serve.list("/v1/albums?").is_empty());
}
