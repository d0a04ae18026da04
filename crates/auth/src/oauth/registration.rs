//! How the issuer comes to know Toolbooth: by an app that the user gives, or by a registration (RFC 7591).

use serde_json::json;
use toolbooth_api::StartLogin;

use super::callback::{Callback, CallbackHost};
use super::discovery::{Authority, GIVE_A_KEY};
use super::requests::Requests;
use super::tokens::App;

/// The app that the user registered with this issuer, as given now or last time.
pub fn given_app(
    wish: &StartLogin,
    host: Option<CallbackHost>,
    authority: &Authority,
    earlier: Option<App>,
) -> Option<App> {
    let given_id = wish.client_id.as_deref().map(str::trim);
    let earlier = earlier.filter(|app| app.given && given_id.is_none_or(|id| id == app.id));
    let id = given_id.or(earlier.as_ref().map(|app| app.id.as_str()))?.to_owned();
    let callback_port = wish.callback_port.or(earlier.as_ref().and_then(|app| app.callback_port));
    let callback_host = host.or(earlier.as_ref().map(|app| app.callback_host)).unwrap_or_default();
    let secret =
        wish.client_secret.as_ref().map(|secret| secret.trim().to_owned()).or(earlier.and_then(|app| app.secret));
    let secret = secret.filter(|secret| !secret.is_empty());
    Some(App { id, secret, posts_secret: posts_secret(authority), given: true, callback_port, callback_host })
}

fn posts_secret(authority: &Authority) -> bool {
    let methods = authority.metadata.list("token_endpoint_auth_methods_supported");
    !methods.is_empty() && !methods.iter().any(|method| method == "client_secret_basic")
}

/// Anew for each sign-in: an old registration names a port that may be busy, and its issuer may have forgotten it.
/// Without a `host`, one that the issuer refuses or replaces is followed by the other.
pub async fn register(
    requests: Requests<'_>,
    authority: &Authority,
    host: Option<CallbackHost>,
    port: Option<u16>,
    scopes: &[String],
) -> Result<(App, Callback), String> {
    let endpoint = authority.metadata.text("registration_endpoint");
    let endpoint =
        endpoint.ok_or_else(|| format!("The service does not let apps register themselves. {}", by_hand(authority)))?;
    let (offered, mut grants) = (authority.metadata.list("grant_types_supported"), vec!["authorization_code"]);
    if offered.is_empty() || offered.iter().any(|grant| grant == "refresh_token") {
        grants.push("refresh_token");
    }
    let methods = authority.metadata.list("token_endpoint_auth_methods_supported");
    let ours = ["none", "client_secret_basic", "client_secret_post"];
    let method = ours.into_iter().find(|ours| methods.iter().any(|method| method == ours)).unwrap_or("none");
    let mut request = json!({
        "client_name": "Toolbooth",
        "application_type": "native",
        "grant_types": grants,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if !scopes.is_empty() {
        request["scope"] = scopes.join(" ").into();
    }
    let mut complaints = Vec::new();
    for callback_host in CallbackHost::ALL.into_iter().filter(|&known| host.is_none_or(|host| host == known)) {
        let callback = Callback::bind(callback_host, port).await?;
        request["redirect_uris"] = json!([callback.url()]);
        let answer = requests.post(&endpoint, |post| post.json(&request)).await?;
        let kept = answer.list("redirect_uris");
        let is_renamed = host.is_none()
            && callback_host == CallbackHost::Address
            && !kept.is_empty()
            && kept.iter().all(|url| url.starts_with("http://localhost"));
        match answer.text("client_id").filter(|_| answer.status.is_success() && !is_renamed) {
            Some(id) => {
                let method = answer.text("token_endpoint_auth_method").unwrap_or_else(|| method.into());
                let (secret, posts_secret) = (answer.text("client_secret"), method != "client_secret_basic");
                return Ok((
                    App { id, secret, posts_secret, given: false, callback_port: None, callback_host },
                    callback,
                ));
            }
            None => complaints.push(answer.complaint()),
        }
    }
    complaints.dedup();
    let complaint = complaints.join("; then ");
    Err(if authority.is_guessed {
        format!(
            "The server does not say how to sign in, and would not register Toolbooth ({}). {GIVE_A_KEY}",
            complaint.escape_debug()
        )
    } else {
        format!("The service would not register Toolbooth ({}). {}", complaint.escape_debug(), by_hand(authority))
    })
}

fn by_hand(authority: &Authority) -> String {
    let document = if authority.metadata.body["client_id_metadata_document_supported"] == true {
        " It also takes, as the client ID, the HTTPS address of a Client ID Metadata Document that you publish."
    } else {
        ""
    };
    format!(
        "Register an app there with the redirect URL http://127.0.0.1:PORT/callback or \
         http://localhost:PORT/callback, and sign in with its client ID and that host and port.{document} In a \
         terminal, add `--client-id ID --callback-port PORT`, `--callback-host localhost` for the second URL, and \
         `--client-secret SECRET` if it has one."
    )
}
