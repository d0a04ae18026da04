//! Servers' credentials: the vault that stores them, and OAuth 2.1 for remote servers. It knows nothing of calls.
//!
//! [`Accounts`] gives the HTTP transport a [`ServerAccount`] for each remote server, which adds the stored headers and
//! renews tokens. [`SignIn`] gets the first tokens.

mod account;
mod accounts;
mod http;
mod oauth;
mod sign_in;
mod vault;

pub use account::{RemoteServer, ServerAccount};
pub use accounts::Accounts;
pub use http::{HttpClients, validate};
pub use oauth::callback::Callback;
pub use sign_in::SignIn;
pub use vault::{GIVE_AGAIN, Secrets, Vault, forget_secrets};
