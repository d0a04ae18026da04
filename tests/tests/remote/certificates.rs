//! Which certificates are trusted.

use toolbooth_tests::*;

use crate::{Mock, add, booth, client};

const OWN_ADDRESS: &str = "-subj /CN=mock -addext subjectAltName=IP:127.0.0.1";

/// A server with a new self-signed certificate, made at that time, and a gateway whose store is the folder `trusted`.
fn serving(time: &str, options: &str) -> (Booth, Mock, String) {
    let mut booth = booth();
    let make = |folder: &str, options: &str| {
        let words = format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem {options}"
        );
        let made = booth
            .other("faketime")
            .arg(time)
            .args(words.split(' '))
            .current_dir(booth.folder(folder))
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
    };
    make("mock", options);
    // It has the same names, but another key.
    make("trusted", options);
    booth.env.insert("SSL_CERT_DIR".into(), booth.folder("trusted").display().to_string());
    booth.start();
    let mock = Mock::start(&booth, "remote-server", json!({}));
    let url = mock.url("/legacy").replace("http", "https");
    (booth, mock, url)
}

fn trust(booth: &Booth, mock: &Mock) {
    std::fs::copy(mock.folder.join("cert.pem"), booth.folder("trusted").join("mock.pem")).unwrap();
}

#[test]
fn a_self_signed_certificate_works_from_the_moment_that_it_is_trusted() {
    for options in [
        format!("{OWN_ADDRESS} -addext basicConstraints=critical,CA:FALSE"),
        format!("{OWN_ADDRESS} -addext basicConstraints=critical,CA:TRUE"),
        "-subj /O=Home/CN=127.0.0.1 -addext basicConstraints=critical,CA:TRUE".into(),
        "-subj /CN=127.0.0.1 -addext basicConstraints=critical,CA:FALSE".into(),
    ] {
        let (booth, mock, url) = serving("1 minute ago", &options);
        let refusal = booth.fail(&["server", "add", "remote", "--url", &url]);
        assert_has(&refusal, "add it to the system's store");
        assert_has(&refusal, "`toolbooth stop`, then try again with `SSL_CERT_FILE`");
        assert!(mock.all().is_empty(), "{options}");
        trust(&booth, &mock);
        add(&booth, &url, &[]);
        assert_eq!(text(&client(&booth).initialize().call("work", json!({}))), "done", "{options}");
    }
}

#[test]
fn a_trusted_certificate_is_good_only_for_its_own_host_and_time() {
    for (time, options, wanted) in [
        ("1 minute ago", "-subj /CN=127.0.0.1 -addext subjectAltName=DNS:other.test", "not valid for name"),
        ("1 minute ago", "-subj /O=127.0.0.1/CN=127.0.0.10", "not valid for name"),
        ("1 year ago", OWN_ADDRESS, "expired"),
    ] {
        let (booth, mock, url) = serving(time, options);
        trust(&booth, &mock);
        assert_has(&booth.fail(&["server", "add", "remote", "--url", &url]), wanted);
        assert!(mock.all().is_empty(), "{options}");
    }
}
