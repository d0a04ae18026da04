//! The proxy URL.

use std::sync::Arc;

use crate::Gateway;
use crate::control::Routes;

#[derive(Default)]
pub struct Proxy {}

impl Proxy {
    pub fn port(&self) -> Option<u16> {
        None
    }
}

pub async fn start(_gateway: &Arc<Gateway>, _port: Option<u16>) {}

pub fn routes(_routes: &mut Routes) {}
