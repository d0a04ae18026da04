//! Two long-lived futures in one task.

use futures_util::StreamExt;
use futures_util::future::Either;
use futures_util::stream::FuturesUnordered;

/// Like `join!`, but each is polled only when it was woken itself.
pub async fn together(one: impl Future<Output = ()>, other: impl Future<Output = ()>) {
    FuturesUnordered::from_iter([Either::Left(one), Either::Right(other)]).collect().await
}
