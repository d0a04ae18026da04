//! The control socket: the methods of `toolbooth-api`, served to the app and the command line alike.
//!
//! `socket` reads the requests, and `routes` finds each one's handler. Every other module is a subject's handlers.

mod advice;
mod answers;
mod clients;
mod context;
mod describe;
mod doctor;
mod explain;
mod grants;
mod history;
mod imagined;
mod lock;
mod moving;
mod policies;
mod profile;
mod protections;
mod routes;
mod sandbox;
mod servers;
mod sessions;
mod socket;
mod status;
mod team;
mod tools;
mod undo;

pub(crate) use context::Context;
pub use routes::Routes;
pub use socket::serve;

pub fn routes() -> Routes {
    let mut routes = Routes::default();
    routes.add(doctor::run);
    for add in [
        status::routes,
        servers::routes,
        sandbox::routes,
        profile::routes,
        tools::routes,
        policies::routes,
        protections::routes,
        explain::routes,
        answers::routes,
        lock::routes,
        history::routes,
        sessions::routes,
        undo::routes,
        team::routes,
        grants::routes,
        clients::routes,
        moving::routes,
    ] {
        add(&mut routes);
    }
    routes
}

#[test]
fn the_lock_leaves_open_only_methods_that_exist() {
    let routes = routes();
    let unknown: Vec<_> =
        toolbooth_api::access::OPEN.iter().map(|(name, _)| *name).filter(|name| !routes.has(name)).collect();
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn every_declared_method_has_a_handler() {
    let (routes, typescript) = (routes(), toolbooth_api::typescript());
    let (_, methods) = typescript.split_once("interface Methods").unwrap();
    let names: Vec<_> = methods.lines().filter_map(|line| line.split('"').nth(1)).collect();
    assert!(names.contains(&"approvals.answer"));
    assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !routes.has(name))), [""; 0]);
}
