//! The parts of OAuth 2.1 that need no stored secret: finding an issuer, reaching it safely, and getting tokens.

pub mod callback;
pub mod challenge;
pub mod discovery;
pub mod reach;
pub mod registration;
pub mod requests;
pub mod tokens;
