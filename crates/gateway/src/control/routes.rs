//! Finds a method's handler, and runs it if the lock allows.

use std::collections::HashMap;
use std::pin::Pin;

use serde_json::value::{RawValue, to_raw_value};
use toolbooth_api::access::Access;
use toolbooth_api::{Error, ErrorCode, Method, Result};
use toolbooth_catalogue::locked;

use super::context::Context;

type Reply = Pin<Box<dyn Future<Output = Result<Box<RawValue>>> + Send>>;
type Handler = Box<dyn Fn(Context, Box<RawValue>) -> Reply + Send + Sync>;

#[derive(Default)]
pub struct Routes(HashMap<&'static str, Handler>);

impl Routes {
    pub fn add<M, F>(&mut self, handler: fn(Context, M) -> F)
    where
        M: Method + Send + 'static,
        F: Future<Output = Result<M::Reply>> + Send + 'static,
    {
        let decoding = move |context, params: Box<RawValue>| -> Reply {
            Box::pin(async move {
                let wrong = |error| Error::invalid(format!("The parameters of `{}` are wrong: {error}.", M::NAME));
                let method = serde_json::from_str(params.get()).map_err(wrong)?;
                to_raw_value(&handler(context, method).await?).map_err(Error::failed)
            })
        };
        self.0.insert(M::NAME, Box::new(decoding));
    }

    #[cfg(test)]
    pub fn has(&self, method: &str) -> bool {
        self.0.contains_key(method)
    }

    /// What the lock refuses is put to the user, and run if they confirm it. `on_waiting` tells the caller of that.
    pub(super) async fn call(
        &self,
        context: Context,
        method: &str,
        params: Box<RawValue>,
        on_waiting: impl Future<Output = ()>,
    ) -> Result<Box<RawValue>> {
        let handler = self.0.get(method).ok_or_else(|| {
            Error::not_found(format!(
                "This gateway has no method `{method:.80}`. It may be an older one, so stop it and try again. \
                 In a terminal, run `toolbooth stop`."
            ))
        })?;
        // A task of its own, so that a change is finished even if its caller leaves.
        let run = async |context| tokio::spawn(handler(context, params.clone())).await.map_err(Error::failed)?;
        let first = match Access::of(method) {
            access if access == Access::Open || context.is_trusted() => run(context.clone()).await,
            Access::AppOnly => {
                return Err(Error::new(ErrorCode::Locked, "The lock is on, so only the app can do this."));
            }
            _ => Err(locked("This change")),
        };
        match first {
            Err(refusal) if refusal.code == ErrorCode::Locked => {
                context.await_confirmation(method, &params, refusal, on_waiting).await?;
                run(Context { confirmed: true, ..context }).await
            }
            done => done,
        }
    }
}
