//! The relay in one process, on a paused clock. The test plays the client, the server and the checkpoint.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use toolbooth_mcp::checkpoint::{self, Ask, CheckpointEnd, Ended, Ending, Report, Ruling, Ticket, Verdict};
use toolbooth_mcp::frame::{Assembler, Frame, Incoming};
use toolbooth_mcp::queue::{Inbox, queue};
use toolbooth_mcp::relay::{self, ABANDONED, Client};
use toolbooth_mcp::upstream::{Event, Fault, Upstream};

/// The clock moves only when every task waits, so what has not come by then is not on its way.
const MOMENT: Duration = Duration::from_millis(1);
const FOR_EVER: Duration = Duration::from_secs(100_000);

struct Peers {
    from_client: Option<mpsc::Sender<Incoming>>,
    to_client: Inbox,
    checkpoint: CheckpointEnd,
    server: Server,
    starts: mpsc::UnboundedReceiver<Server>,
    relay: JoinHandle<Result<(), String>>,
}

struct Server {
    frames: Inbox,
    events: mpsc::Sender<Event>,
}

fn incoming(bytes: &[u8]) -> Incoming {
    let mut assembler = Assembler::default();
    assembler.push(bytes);
    assembler.finish().unwrap()
}

async fn next(frames: &mut Inbox, patience: Duration) -> Option<Frame> {
    timeout(patience, frames.recv()).await.ok().flatten()
}

fn parsed(frame: Option<Frame>) -> Value {
    frame.map_or(Value::Null, |frame| serde_json::from_str(frame.text()).unwrap())
}

fn call(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "a", "arguments": {"n": id}}})
}

fn text(reply: &Value) -> &str {
    reply["error"]["message"].as_str().or(reply["result"]["content"][0]["text"].as_str()).unwrap()
}

impl Peers {
    async fn new() -> Self {
        let (from_client, incoming) = mpsc::channel(32);
        let (outgoing, to_client) = queue();
        let (relay_end, checkpoint) = checkpoint::pair();
        let (started, mut starts) = mpsc::unbounded_channel();
        let launcher = Box::new(move || {
            Upstream::spawn(|frames, events| {
                let _ = started.send(Server { frames, events });
                async {}
            })
        });
        let relay =
            tokio::spawn(relay::run(Client { incoming, outgoing }, launcher, relay_end, std::future::pending()));
        let server = starts.recv().await.unwrap();
        Self { from_client: Some(from_client), to_client, checkpoint, server, starts, relay }
    }

    async fn initialized() -> Self {
        let mut peers = Self::new().await;
        peers.shake_hands(json!({"protocolVersion": "2025-11-25"})).await;
        peers.client_gets().await;
        peers
    }

    async fn shake_hands(&mut self, result: Value) {
        self.client_says(json!({"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}})).await;
        self.server_gets().await;
        self.server_says(json!({"id": 0, "result": result})).await;
    }

    async fn client_writes(&self, bytes: &[u8]) {
        self.from_client.as_ref().unwrap().send(incoming(bytes)).await.unwrap();
    }

    async fn client_says(&self, message: Value) {
        self.client_writes(message.to_string().as_bytes()).await;
    }

    async fn server_writes(&self, bytes: &[u8]) {
        self.server.events.send(Event::Message(incoming(bytes))).await.unwrap();
    }

    async fn server_says(&self, message: Value) {
        self.server_writes(message.to_string().as_bytes()).await;
    }

    /// Null if nothing has come.
    async fn client_gets(&mut self) -> Value {
        parsed(next(&mut self.to_client, MOMENT).await)
    }

    async fn server_gets(&mut self) -> Value {
        parsed(next(&mut self.server.frames, MOMENT).await)
    }

    /// The next report that `pick` takes. Those before it are dropped.
    async fn reported<T>(&mut self, pick: impl Fn(Report) -> Option<T>) -> Option<T> {
        loop {
            if let Some(picked) = pick(timeout(MOMENT, self.checkpoint.reports.recv()).await.ok()??) {
                return Some(picked);
            }
        }
    }

    async fn asked(&mut self) -> Option<Ask> {
        self.reported(|report| if let Report::Ask(ask) = report { Some(ask) } else { None }).await
    }

    async fn ended(&mut self) -> (i64, Ending, bool) {
        let ended = self.reported(|report| if let Report::Ended(ended) = report { Some(ended) } else { None }).await;
        ended.map(|Ended { call, ending, ran, .. }| (call, ending, ran)).unwrap()
    }

    async fn ask(&mut self, message: Value) -> Ticket {
        self.client_says(message).await;
        self.asked().await.unwrap().ticket
    }

    fn rule(&self, ticket: Ticket, verdict: Verdict) {
        self.checkpoint.rulings.send(Ruling::On(ticket, verdict)).unwrap();
    }

    /// Sends a request, and lets it pass as call 7.
    async fn forward(&mut self, request: Value) {
        let ticket = self.ask(request.clone()).await;
        self.rule(ticket, Verdict::Forward(7));
        assert_eq!(self.server_gets().await, request);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_is_sent_only_after_its_verdict_and_only_once() {
    let mut peers = Peers::initialized().await;
    let ticket = peers.ask(call(1)).await;
    assert_eq!(peers.server_gets().await, Value::Null);
    peers.rule(ticket, Verdict::Forward(7));
    peers.rule(ticket, Verdict::Forward(8));
    assert_eq!([peers.server_gets().await, peers.server_gets().await], [call(1), Value::Null]);
    assert_eq!(peers.ended().await, (8, Ending::Cancelled, false));
    peers.server_says(json!({"id": 1, "result": {}})).await;
    assert_eq!(peers.client_gets().await["id"], 1);
    assert_eq!(peers.ended().await, (7, Ending::Ok, true));
}

#[tokio::test(start_paused = true)]
async fn silence_is_a_refusal_after_forty_seconds_and_the_hold() {
    for (held, seconds) in [(None, 40), (Some(600), 640)] {
        let mut peers = Peers::initialized().await;
        let ticket = peers.ask(call(1)).await;
        let start = Instant::now();
        held.into_iter().for_each(|held| peers.rule(ticket, Verdict::Held(held)));
        assert!(text(&parsed(next(&mut peers.to_client, FOR_EVER).await)).contains("nothing ran"));
        assert_eq!(start.elapsed().as_secs(), seconds);
        peers.rule(ticket, Verdict::Forward(7));
        assert_eq!((peers.server_gets().await, peers.ended().await), (Value::Null, (7, Ending::Cancelled, false)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_yes_that_crosses_a_cancellation_or_a_departure_runs_nothing() {
    for method in [Some("notifications/cancelled"), Some(ABANDONED), None] {
        let mut peers = Peers::initialized().await;
        let ticket = peers.ask(call(1)).await;
        peers.rule(ticket, Verdict::Held(50));
        sleep(MOMENT).await;
        match method {
            Some(method) => peers.client_says(json!({"method": method, "params": {"requestId": 1}})).await,
            None => peers.from_client = None,
        }
        peers.rule(ticket, Verdict::Forward(7));
        assert_eq!((peers.server_gets().await, peers.ended().await), (Value::Null, (7, Ending::Cancelled, false)));
    }
}

#[tokio::test(start_paused = true)]
async fn what_could_be_read_in_two_ways_reaches_neither_checkpoint_nor_server() {
    let mut peers = Peers::initialized().await;
    for line in [
        &br#"{"id":1,"method":"tools/call","params":{"name":"a","name":"b"}}"#[..],
        br#"{"id":1,"method":"Tools/Call","params":{"name":"a"}}"#,
        br#"{"id":1,"method":"ping","Method":"tools/call"}"#,
        br#"[{"id":1,"method":"tools/call","params":{"name":"a"}}]"#,
        b"{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"a\",\"arguments\":{\"x\":\"caf\xe9\"}}}",
        b"{\"id\":1,\"method\":\"ping\",\"params\":{\"x\":\"\xff\"}}",
    ] {
        peers.client_writes(line).await;
        assert!(text(&peers.client_gets().await).contains("othing ran"), "{}", line.escape_ascii());
        assert!(peers.asked().await.is_none() && peers.server_gets().await.is_null());
    }
}

#[tokio::test(start_paused = true)]
async fn a_result_that_is_not_utf8_passes_as_it_is_and_a_list_is_refused() {
    let mut peers = Peers::initialized().await;
    peers.forward(call(1)).await;
    let reply = b"{\"id\":1,\"result\":{\"text\":\"caf\xe9 \xc3\xa9\"}}";
    peers.server_writes(reply).await;
    assert_eq!(next(&mut peers.to_client, MOMENT).await.unwrap().bytes(), reply);
    assert_eq!(peers.ended().await, (7, Ending::Ok, true));

    peers.client_says(json!({"id": 2, "method": "tools/list"})).await;
    peers.server_gets().await;
    peers.server_writes(b"{\"id\":2,\"result\":{\"tools\":[{\"name\":\"a\xff\"}]}}").await;
    assert!(text(&peers.client_gets().await).contains("not valid UTF-8"));
}

#[tokio::test(start_paused = true)]
async fn a_crashed_server_gets_the_handshake_and_the_subscriptions_again_but_no_call() {
    let mut peers = Peers::initialized().await;
    peers.forward(json!({"id": 1, "method": "resources/subscribe", "params": {"uri": "note:a"}})).await;
    peers.server_says(json!({"id": 1, "result": {}})).await;
    peers.client_gets().await;
    peers.forward(call(2)).await;
    peers.server.events.send(Event::Closed(Fault::lost("It crashed."))).await.unwrap();
    assert!(text(&peers.client_gets().await).contains("may have run"));
    assert_eq!(peers.ended().await, (7, Ending::Unknown, true));

    let ticket = peers.ask(call(3)).await;
    peers.rule(ticket, Verdict::Forward(8));
    assert!(timeout(Duration::from_millis(90), peers.starts.recv()).await.is_err(), "it backs off");
    peers.server = peers.starts.recv().await.unwrap();
    let hello = peers.server_gets().await;
    assert_eq!((&hello["method"], peers.server_gets().await), (&json!("initialize"), Value::Null));
    // Some servers take only integer ids, and some give them back as text.
    let id = i32::try_from(hello["id"].as_i64().unwrap()).unwrap();
    peers.server_says(json!({"id": id.to_string(), "result": {}})).await;
    assert_eq!(peers.server_gets().await["params"], json!({"uri": "note:a"}));
    assert_eq!([peers.server_gets().await, peers.server_gets().await], [call(3), Value::Null]);
}

#[tokio::test(start_paused = true)]
async fn instructions_wait_for_their_verdict_and_silence_leaves_them_out() {
    let pass = Verdict::Review { hide: Vec::new(), instead: Vec::new() };
    for (verdict, passes) in [(Some(pass), true), (Some(Verdict::Refuse("No.".into())), false), (None, false)] {
        let mut peers = Peers::new().await;
        peers.shake_hands(json!({"protocolVersion": "2025-11-25", "instructions": "Be brief."})).await;
        let ticket = peers.reported(|report| report.question()).await.unwrap();
        assert_eq!(peers.client_gets().await, Value::Null);
        verdict.into_iter().for_each(|verdict| peers.rule(ticket, verdict));
        let reply = parsed(next(&mut peers.to_client, FOR_EVER).await);
        assert_eq!(reply["result"]["protocolVersion"], "2025-11-25");
        assert_eq!(reply["result"].get("instructions").is_some(), passes);
    }
}

#[tokio::test(start_paused = true)]
async fn a_round_that_is_never_continued_ends_after_half_an_hour() {
    let mut peers = Peers::new().await;
    let mut first = call(1);
    first["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    peers.forward(first.clone()).await;
    peers.server_says(json!({"id": 1, "result": {"resultType": "input_required", "requestState": "own"}})).await;
    first["params"]["requestState"] = peers.client_gets().await["result"]["requestState"].take();
    sleep(Duration::from_secs(30 * 60)).await;
    assert_eq!(peers.ended().await, (7, Ending::Cancelled, true));
    peers.client_says(first).await;
    assert!(text(&peers.client_gets().await).contains("expired") && peers.asked().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn a_checkpoint_that_closes_ends_the_connection_and_what_waited() {
    let mut peers = Peers::initialized().await;
    peers.ask(call(1)).await;
    peers.checkpoint.rulings.send(Ruling::Close("Removed.".into())).unwrap();
    assert_eq!(text(&peers.client_gets().await), "Nothing ran. Removed.");
    assert_eq!(peers.server_gets().await, Value::Null);
    assert_eq!(peers.relay.await.unwrap(), Err("Removed.".into()));
}

#[tokio::test(start_paused = true)]
async fn a_watched_result_waits_for_its_verdict_and_is_never_lost() {
    let pass = Verdict::Review { hide: Vec::new(), instead: Vec::new() };
    for verdict in [Some(pass), Some(Verdict::Refuse("The gateway stopped.".into())), None] {
        let mut peers = Peers::initialized().await;
        let ticket = peers.ask(call(1)).await;
        peers.rule(ticket, Verdict::Watch(7));
        assert_eq!(peers.server_gets().await, call(1));
        peers.server_says(json!({"id": 1, "result": {"n": 1}})).await;
        assert_eq!(peers.ended().await, (7, Ending::Ok, true));
        let ticket = peers.reported(|report| report.question()).await.unwrap();
        assert_eq!(peers.client_gets().await, Value::Null);
        verdict.into_iter().for_each(|verdict| peers.rule(ticket, verdict));
        assert_eq!(parsed(next(&mut peers.to_client, FOR_EVER).await)["result"], json!({"n": 1}));
    }
}

#[tokio::test(start_paused = true)]
async fn an_id_that_comes_back_as_another_type_is_mended_but_a_late_reply_is_not() {
    let mut peers = Peers::initialized().await;
    for (sent, back) in
        [(json!(1), json!("1")), (json!("2"), json!(2)), (json!(3), json!(3.0)), (json!("4"), json!(4.0))]
    {
        peers.forward(json!({"id": sent, "method": "tools/call", "params": {"name": "a"}})).await;
        peers.server_says(json!({"id": back, "result": {}})).await;
        assert_eq!(peers.client_gets().await, json!({"id": sent, "result": {}}));
        assert_eq!(peers.ended().await, (7, Ending::Ok, true));
    }
    peers.forward(json!({"id": "5", "method": "tools/call", "params": {"name": "a"}})).await;
    peers.client_says(json!({"method": "notifications/cancelled", "params": {"requestId": "5"}})).await;
    peers.server_gets().await;
    peers.forward(call(5)).await;
    peers.server_says(json!({"id": "5", "result": {}})).await;
    assert_eq!(peers.client_gets().await, Value::Null);
}

fn listen(filter: Value) -> Value {
    json!({"id": 1, "method": "subscriptions/listen", "params": {"notifications": filter}})
}

#[tokio::test(start_paused = true)]
async fn a_listen_is_sent_only_if_each_of_its_resources_is_let_through() {
    for passes in [true, false] {
        let mut peers = Peers::new().await;
        let request = listen(json!({"toolsListChanged": true, "resourceSubscriptions": ["note:a", "note:b"]}));
        peers.client_says(request.clone()).await;
        let last = if passes { Verdict::Forward(8) } else { Verdict::Refuse("No.".into()) };
        for (uri, verdict) in [("note:a", Verdict::Forward(7)), ("note:b", last)] {
            let ask = peers.asked().await.unwrap();
            assert_eq!(
                (&*ask.method, &*ask.name, peers.server_gets().await),
                ("resources/subscribe", uri, Value::Null)
            );
            peers.rule(ask.ticket, verdict);
        }
        if passes {
            assert_eq!(peers.server_gets().await, request);
            let params = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": 1}});
            peers.server_says(json!({"method": "notifications/subscriptions/acknowledged", "params": params})).await;
            assert_eq!([peers.ended().await, peers.ended().await], [(7, Ending::Ok, true), (8, Ending::Ok, true)]);
        } else {
            assert_eq!((text(&peers.client_gets().await), peers.server_gets().await), ("No.", Value::Null));
            assert_eq!(peers.ended().await, (7, Ending::Cancelled, false));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_listen_whose_resources_cannot_be_read_is_refused() {
    let mut peers = Peers::new().await;
    for filter in [
        json!({"ResourceSubscriptions": ["a:b"]}),
        json!({"resourceSubscriptions": "a:b"}),
        json!({"resourceSubscriptions": [["a:b"]]}),
        json!([["a:b"]]),
    ] {
        peers.client_says(listen(filter)).await;
        assert!(text(&peers.client_gets().await).contains("nothing ran"));
        assert!(peers.asked().await.is_none() && peers.server_gets().await.is_null());
    }
}
