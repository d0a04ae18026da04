//! Sends the history to an OpenTelemetry collector. It reads the history behind a stored cursor, so no call knows of it.
//!
//! `exporter` is the loop, `spans` says what of a call is sent, `collector` is OTLP over HTTP, `destination` keeps the
//! URL's and headers' secrets, and `status` words how far it has got.

mod collector;
mod destination;
mod exporter;
mod spans;
mod status;

pub use exporter::Exporter;
