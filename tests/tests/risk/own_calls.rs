//! A connector can end or continue only the calls that it was let make, and only in the gateway's own version.

use super::*;

/// The test's own end of the connectors' socket.
struct Connector(BufReader<UnixStream>);

impl Connector {
    fn dial(booth: &Booth) -> Self {
        let socket = UnixStream::connect(booth.home.join("run/connect.sock")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(socket))
    }

    fn open(booth: &Booth, script: &Script, connection: &str) -> Self {
        let mut connector = Self::dial(booth);
        assert_eq!(connector.say(json!({"version": 2})), json!({"version": 2}));
        let hello = json!({"server": script.name, "client": "agent", "connection": connection, "environment": []});
        let welcome = connector.say(hello);
        assert!(welcome.get("run").is_some(), "{welcome}");
        connector
    }

    fn say(&mut self, message: Value) -> Value {
        writeln!(self.0.get_mut(), "{message}").unwrap();
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, tool: &str, resumes: &Value) -> Value {
        let ask = json!({
            "ticket": 1, "subject": "tool", "method": "tools/call", "name": tool, "arguments": {},
            "resumes": resumes, "unknown": [],
        });
        self.say(json!({"ask": ask}))["on"][1].take()
    }

    /// Returns once the gateway has taken the report in.
    fn end(&mut self, call: &Value, ending: &str) {
        let ended = json!({"ended": {"call": call, "ending": ending, "ran": true, "result": "said"}});
        writeln!(self.0.get_mut(), "{ended}").unwrap();
        self.say(json!({"listed": {"ticket": 2, "first": false, "last": false, "tools": []}}));
    }
}

fn outcome(booth: &Booth, id: &Value) -> Value {
    booth.history().into_iter().find(|call| call["id"] == *id).unwrap()["outcome"].take()
}

#[test]
fn only_a_connectors_own_calls_are_ended_or_continued_also_after_a_restart() {
    let mut booth = Booth::started();
    let rules = policy("allow", json!({"denied": {"action": "deny"}}));
    let (script, elsewhere) = (booth.add(&["a", "denied"], rules), booth.add(&["a"], allow_all()));
    let mut own = Connector::open(&booth, &script, "own");
    let call = own.ask("a", &Value::Null)["forward"].take();
    own.ask("denied", &Value::Null);
    let denied = booth.history()[0]["id"].clone();
    for has_restarted in [false, true] {
        if has_restarted {
            booth.kill();
            booth.start();
            own = Connector::open(&booth, &script, "own");
        }
        let before = [&call, &denied].map(|id| outcome(&booth, id));
        for mut other in [Connector::open(&booth, &script, "other"), Connector::open(&booth, &elsewhere, "own")] {
            other.end(&call, "error");
            assert_has(other.ask("a", &call)["refuse"].as_str().unwrap(), "Nothing ran");
        }
        own.end(&denied, "ok");
        for unknown in [&denied, &json!(99_999)] {
            assert!(own.ask("a", unknown).get("refuse").is_some());
        }
        assert_eq!([&call, &denied].map(|id| outcome(&booth, id)), before);
        assert_eq!(own.ask("a", &call)["forward"], call);
    }
    own.end(&call, "ok");
    eventually("its own outcome is taken", || outcome(&booth, &call) == "ok");
}

#[test]
fn a_connector_of_another_version_is_refused_and_registers_nothing() {
    let booth = Booth::started();
    let without_version = json!({"server": "new", "client": "agent", "connection": "c", "command": ["true"]});
    for first_line in [without_version, json!({"version": 3})] {
        let mut connector = Connector::dial(&booth);
        assert_has(connector.say(first_line)["refused"].as_str().unwrap(), "restart your client");
        assert_eq!(connector.0.read_line(&mut String::new()).unwrap(), 0);
    }
    assert!(booth.rows(&["server", "list"]).is_empty());
}
