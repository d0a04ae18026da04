//! Questions and their answers, passes, pauses and being away.

use toolbooth_answers::{away, passes, pauses, questions};
use toolbooth_api::{
    Connection as Listed, DismissDigest, EndPauses, GetDigest, ListApprovals, ListConnections, ListPasses, Result,
    SetPaused,
};

use super::context::Context;
use super::routes::Routes;

pub fn routes(routes: &mut Routes) {
    routes.add(|gateway, _: ListApprovals| async move { Ok(questions::list(&gateway.answers())) });
    routes.add(|gateway, request| async move { questions::answer(&gateway.answers(), request).await });
    routes.add(|gateway, _: ListPasses| async move { passes::list(&gateway.answers()).await });
    routes.add(|gateway, request| async move { passes::add(&gateway.answers(), request).await });
    routes.add(|gateway, request| async move { passes::add_for_hazard(&gateway.answers(), request).await });
    routes.add(|gateway, request| async move { passes::revoke(&gateway.answers(), request).await });
    routes.add(|gateway, request| async move { away::set(&gateway.answers(), request).await });
    routes.add(|gateway, _: GetDigest| async move { away::digest(&gateway.answers()).await });
    routes.add(|gateway, _: DismissDigest| async move { away::dismiss(&gateway.answers()).await });
    routes.add(|gateway, _: EndPauses| async move { pauses::end_all(&gateway.answers()).await });
    routes.add(pause);
    routes.add(connections);
}

async fn pause(gateway: Context, request: SetPaused) -> Result<()> {
    let open: Vec<_> = gateway.connections.all().iter().map(|open| open.caller.id.clone()).collect();
    pauses::set(&gateway.answers(), request, &open).await
}

async fn connections(gateway: Context, _: ListConnections) -> Result<Vec<Listed>> {
    let open = gateway.connections.all();
    let listed = open.iter().map(|open| Listed {
        id: open.caller.id.clone(),
        server: open.server.name.clone(),
        client: open.caller.client.clone(),
        project: open.caller.project_name(),
        paused: gateway.checkpoint.pauses.cover(&open.caller),
    });
    Ok(listed.collect())
}
