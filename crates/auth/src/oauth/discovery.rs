//! Finds out who issues a server's tokens (RFC 9728), and how (RFC 8414 or OpenID discovery).

use serde_json::json;
use url::Url;

use super::challenge::Challenge;
use super::requests::{Answer, Requests};

pub struct Authority {
    pub issuer: String,
    /// The server, as tokens name it.
    pub resource: String,
    /// Those that the server says it has.
    pub scopes: Vec<String>,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    /// The rest of what the issuer says of itself.
    pub metadata: Answer,
    /// It says nothing of itself, so its endpoints are the protocol's defaults and may not exist.
    pub is_guessed: bool,
}

pub const GIVE_A_KEY: &str = "If the server takes a key, edit it and give the header `Authorization: Bearer KEY`.";

pub async fn discover(server: &Url, requests: Requests<'_>, challenge: &Challenge) -> Result<Authority, String> {
    let reach = requests.reach;
    let origin = server.origin().ascii_serialization();
    let (path, bare) = (server.path().trim_end_matches('/'), format!("{origin}/.well-known/oauth-protected-resource"));
    let places = challenge.resource_metadata.iter().cloned().chain([format!("{bare}{path}"), bare]);
    let described = first(requests, places, "authorization_servers").await?;
    let canonical = format!("{origin}{path}");
    let resource = described.as_ref().and_then(|found| found.text("resource")).unwrap_or(canonical);
    if !covers(&resource, server) {
        return Err(format!(
            "The server asks for a token for {resource:.200?}, which is another server. Check its URL."
        ));
    }
    // Servers of the 2025-03-26 revision describe nothing, and are their own issuers.
    let named = described.as_ref().and_then(|found| found.list("authorization_servers").into_iter().next());
    let expected = named.as_ref().unwrap_or(&origin);
    let published = first(requests, metadata_places(&reach.url(expected)?), "issuer").await?;
    let is_guessed = published.is_none();
    let metadata = published.or_else(|| named.is_none().then(|| default_endpoints(&origin)));
    let metadata = metadata.ok_or_else(|| format!("{expected:.200?} does not say how to sign in. {GIVE_A_KEY}"))?;
    let issuer = metadata.text("issuer").unwrap_or_default();
    if !is_same_issuer(expected, &issuer) {
        return Err(format!(
            "The server's issuer is {expected:.200?}, but calls itself {issuer:.200?}, so it is not trusted."
        ));
    }
    // Entra ID has PKCE, but lists no methods. S256 is sent in any case.
    let methods = &metadata.body["code_challenge_methods_supported"];
    if !methods.is_null() && !metadata.list("code_challenge_methods_supported").iter().any(|method| method == "S256") {
        return Err(format!("{issuer:.200?} does not offer PKCE with S256, without which signing in is not safe."));
    }
    let endpoint = |key| reach.url(&metadata.text(key).ok_or_else(|| format!("{issuer:.200?} names no `{key}`."))?);
    let (authorization_endpoint, token_endpoint) = (endpoint("authorization_endpoint")?, endpoint("token_endpoint")?);
    reach.admit(&authorization_endpoint).await?;
    let scopes = described.map(|found| found.list("scopes_supported")).unwrap_or_default();
    Ok(Authority { issuer, resource, scopes, authorization_endpoint, token_endpoint, metadata, is_guessed })
}

/// Where revision 2025-03-26 puts them, for a server without metadata.
fn default_endpoints(origin: &str) -> Answer {
    let mut answer = Answer::default();
    answer.body = json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
    });
    answer
}

/// A final slash leads to the same metadata, and Google's servers add one that its issuer leaves out. Entra ID, asked
/// about `common` or `organizations`, names itself with `{tenantid}` in that place.
fn is_same_issuer(named: &str, own: &str) -> bool {
    let [named, own] = [named, own].map(|issuer| issuer.strip_suffix('/').unwrap_or(issuer));
    let is_entra = |tenant| own.replacen("/{tenantid}", tenant, 1) == named;
    own == named || ["/common", "/organizations"].into_iter().any(is_entra)
}

/// The first document that has this key.
async fn first(
    requests: Requests<'_>,
    places: impl IntoIterator<Item = String>,
    key: &str,
) -> Result<Option<Answer>, String> {
    for place in places {
        let answer = requests.get(&place).await?;
        if answer.status.is_success() && answer.body.get(key).is_some() {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

fn metadata_places(issuer: &Url) -> Vec<String> {
    let (origin, path) = (issuer.origin().ascii_serialization(), issuer.path().trim_end_matches('/'));
    let mut places = vec![
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
        format!("{origin}/.well-known/openid-configuration{path}"),
        format!("{origin}{path}/.well-known/openid-configuration"),
    ];
    places.dedup();
    places
}

/// Otherwise a server could have the user sign in to another, and be handed that one's token.
fn covers(resource: &str, server: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let below = server.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == server.origin() && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issuer_may_differ_only_by_a_final_slash_or_entras_tenant() {
        for (named, own, is_same) in [
            ("https://id.test/", "https://id.test", true),
            ("https://id.test/a", "https://id.test/a/", true),
            ("https://id.test/common/v2.0", "https://id.test/{tenantid}/v2.0", true),
            ("https://id.test/other/v2.0", "https://id.test/{tenantid}/v2.0", false),
            ("https://id.test/a", "https://id.test/", false),
            ("https://id.test", "https://id.test.other", false),
        ] {
            assert_eq!(is_same_issuer(named, own), is_same, "{named} {own}");
        }
    }

    #[test]
    fn a_resource_is_the_server_or_lies_above_it() {
        let server = Url::parse("https://tools.test/a/mcp?x=1").unwrap();
        for resource in ["https://tools.test", "https://tools.test/a/", "https://TOOLS.test:443/a/mcp/"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in
            ["https://tools.test/a/m", "https://tools.test/b", "https://tools.test:8/", "https://other.test/a/mcp"]
        {
            assert!(!covers(resource, &server), "{resource}");
        }
    }
}
