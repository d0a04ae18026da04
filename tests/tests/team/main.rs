//! Teams, with the real `minisign` and a real Redis on loopback.

mod baseline;
mod limits;
mod managed;
mod manual;
mod redis;
mod scene;
mod sources;
