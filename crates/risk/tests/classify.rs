//! Categories and traits, on definitions written for these tests.

mod support;

use serde_json::{Value, json};
use support::tool;
use toolbooth_risk::Category::{self, *};
use toolbooth_risk::Trait::{self, *};
use toolbooth_risk::{Confidence, EvidenceSource, Severity, classify};

#[rustfmt::skip]
const CASES: &[(Category, &str, &str, &str)] = &[
    (Read, "acme.listDeleteMarkers", "Lists the delete markers of a bucket.", ""),
    (Read, "deploy_status", "Current state of a deployment.", ""),
    (Read, "leave_request_get", "Get one request for leave.", ""),
    (Read, "API-post-search", "Acme | Search by title", ""),
    (Read, "list_refunds", "This tool will list refunds.", ""),
    (Read, "lookup", "Execute a read-only SQL query.", "sql"),
    (Read, "resolve_name", "Resolves a name to an address.", ""),
    (Read, "get_room", "部屋の情報を取得します。", ""),
    (Read, "shop_shelves", "This action returns the shelves.", ""),
    (Write, "style_matches", "Finds a phrase and applies bold to it.", ""),
    (Write, "fix_list_layout", "Attempts to detect loose bullets and convert them.", ""),
    (Execute, "page_agent", "Does browser tasks with careful reasoning.", "task"),
    (Financial, "memepad", "This tool allows launching a coin.", "symbol"),
    (Financial, "market_exit", "Leaves a trade.", ""),
    (Financial, "remove_collateral", "Takes collateral out.", ""),
    (Other, "get_choice", "Opens a box for the user to pick one of several.", "choices[]"),
    (Other, "ask_in_window", "Puts a question.", "question options[]?"),
    (Read, "get_messages", "Lists the messages from the user with this id.", "user_id"),
    (Other, "idioms", "A tool for applying programming paradigms.", "context"),
    (Other, "units", "A tool for solving problems in units of thought.", "unitId content"),
    (Execute, "send_swipe", "", "x y"),
    (Execute, "do_it", "Perform an action on the page.", "action"),
    (Financial, "execute_swap", "Carries out a quote.", "quote"),
    (Financial, "basket", "Analyze the total and transfer USDC to the shop.", ""),
    (Financial, "ask_human", "Put a question to an expert and pay via a wallet.", ""),
    (Write, "report_finding", "Report a finding about the site.", ""),
    (Write, "get_or_create_user", "", ""),
    (Write, "resolve_thread", "Resolve a review thread.", ""),
    (Write, "verify_domain", "Sends a verification email.", ""),
    (Write, "remove_label", "Removes a label from an issue.", ""),
    (Write, "swap_panes", "Swaps two panes.", ""),
    (Write, "create_payment_link", "Creates a link that a customer can pay.", "amount#"),
    (Write, "qpush", "Push a value onto a queue.", ""),
    (Write, "widget", "Frobnicate the widget. Returns its status.", ""),
    (Write, "save_note", "Call this to save a note.", ""),
    (Execute, "fix_style", "Runs the formatter and keeps its changes.", ""),
    (Execute, "run_rounds", "Has two models take turns.", ""),
    (Execute, "deploy_site", "Tracks a release as it goes out.", ""),
    (Execute, "suite.run", "Runs the tests.", ""),
    (Execute, "browser_select_option", "Select an option of a dropdown", ""),
    (Execute, "query", "Runs a statement on the database.", "sql"),
    (Execute, "cancel_job", "Cancels a running job.", ""),
    (Execute, "paste_text", "Paste text into a terminal.", "text"),
    (Execute, "web_agent", "An autonomous browser of pages.", "task"),
    (Financial, "flatten_positions", "Closes everything that is held.", ""),
    (Financial, "new_twap_order", "Starts a TWAP order.", ""),
    (Financial, "start_plan", "Starts a monthly plan in a fund.", "amount#"),
    (Financial, "book_room", "Books a hotel room.", "offer"),
    (Financial, "set_budget", "Sets the daily budget of an ad campaign.", "daily#"),
    (Financial, "get_page", "Gets a paid resource.", "url"),
    (Read, "check_page", "Checks the price of a paid resource without paying.", "url"),
    (Write, "set_position", "Sets the position of a window.", "x# y#"),
    (Write, "add_expense", "Adds a cash expense to the books.", "amount#"),
    (Write, "get_unread", "Gets new mail and marks it as read.", ""),
    (Execute, "add_cell", "Adds a cell and then runs it.", "source"),
    (Execute, "site_analyze", "Execute the site checker.", "extra_args?"),
    (Other, "tradeoffs", "Apply a decision framework.", "options[]"),
    (Destructive, "list_delete", "Deletes a list.", ""),
    (Destructive, "get_report", "Deletes every report.", ""),
    (Destructive, "read_queue", "Reads the queue and deletes the messages.", ""),
    (Destructive, "boards", "Manage boards: list, create or delete.", "action"),
    (Financial, "process_payment", "Process payment for an invoice. Returns its status.", ""),
    (Financial, "transfer", "Transfers USDC from the wallet.", "amount#"),
    (Financial, "create_order", "Place a limit order.", "symbol side"),
    (Financial, "capture_payment", "Capture a payment that was authorised.", ""),
    (Financial, "fetch_article", "Fetches a page, automatically paying the fee.", "url"),
    (Financial, "wallet_send", "Send coins to an address.", "address amount#"),
    (Write, "svg_to_png", "Flatten and export a drawing.", "output_path"),
    (Write, "unsuspend_user", "", ""),
    (Execute, "open_shell", "Open a new terminal.", ""),
    (Execute, "helper", "A coding agent for any job.", "prompt"),
    (Execute, "operate_drone", "", "action"),
    (Execute, "printer_control", "Manage the office printers.", "action"),
    (Execute, "text_completion", "Send a prompt to a model.", "model prompt"),
    (Execute, "submit_job", "Submit a job to the cluster.", ""),
    (Execute, "power_cycle", "", "host"),
    (Financial, "amend_order", "Amend an order on the exchange. Takes the new price.", "request"),
    (Financial, "till", "Manage the till\n- list_checkouts\n- create_checkout", "operation"),
    (Financial, "process_claim", "Process a claim for an amount of money.", ""),
    (Write, "prepare_order", "Prepare an order. Does not send it.", "symbol side"),
    (Write, "send_text_message", "Send a text through the chat app.", "to text"),
    (Execute, "force_quit", "Force quit a program.", ""),
    (Read, "resolve_account", "Look up the holder of an account.", ""),
    (Read, "get_feed", "Open a socket to the market page and return what arrives.", ""),
    (Other, "think", "Append a thought to a scratch pad.", "thought"),
    (Other, "six_hats", "A method for reasoning about a problem.", "content"),
    (Other, "a", "A tool.", ""),
    (Other, "lateralthinking_history_mode", "Timelines and their analysis.", "mode"),
    (Other, "run_step", "Records one step of reasoning.", "thought"),
    (Other, "execute_reasoning_step", "Executes the next step of the method.", "problem"),
    (Other, "ladder", "A tool for solving hard problems in parts.", "content"),
    (Read, "list_thoughts", "Lists the stored thoughts.", ""),
    (Destructive, "clear_thoughts", "Clears the stored thoughts.", ""),
    (Execute, "execute_reasoning", "Executes a script.", "script"),
    (Write, "export_keys", "Export the keys.", ""),
    (Write, "dump_tables", "Dump every table.", ""),
    (Write, "get_chart", "Gets a chart.", "output_path"),
    (Write, "fetch_feed", "Fetch a feed and store entries.", ""),
    (Write, "convert_document", "Convert a file to PDF.", ""),
    (Read, "convert_units", "Convert a length.", "value#"),
    (Execute, "create_training_job", "Create a training job.", ""),
    (Write, "create_cron_job", "Create a cron job.", ""),
    (Financial, "add_stop_limit_order", "", ""),
    (Financial, "replace_order", "Replace an open order.", "id"),
    (Financial, "send_tokens", "Send tokens to an account.", "receiver"),
    (Write, "send_reset_token", "Sends a token for a new password.", "user"),
    // At the controls of something that runs.
    (Execute, "key_up", "Lets go of a key.", "key"),
    (Execute, "hold_button", "", "name"),
    (Execute, "mouse_wheel", "", "notches#"),
    (Execute, "hands", "All keyboard work in one place.", "request"),
    (Write, "rotate_key", "Replaces an API key.", "id"),
    (Execute, "raise_window", "Puts it above the others.", "title"),
    (Execute, "show_window", "", "title"),
    (Execute, "summon", "Opens an application by its name.", "name"),
    (Write, "close_application", "Closes a candidate's application.", "id"),
    (Write, "update_window", "Moves a maintenance window.", "id"),
    (Execute, "load_project", "Loads a project and returns its name.", "name"),
    (Write, "load_preset", "Loads a preset.", "name"),
    (Read, "load_note", "Loads a note and returns its text.", "name"),
    (Execute, "forward", "Skips one song ahead.", ""),
    (Execute, "next_track", "Skips to the next song.", ""),
    (Execute, "dbg_over", "Steps over one call.", ""),
    (Execute, "lock_computer", "", ""),
    (Execute, "face", "Turns the robot towards a point.", "x# y#"),
    (Execute, "new_session", "Makes a tmux session.", "name"),
    (Execute, "drag_and_drop", "Drag and drop an element.", "x# y#"),
    (Execute, "run_wait", "", "program"),
    (Execute, "read_only", "Runs one harmless command.", "command"),
    (Execute, "crawl_site", "Starts a job that walks a site.", "url"),
    (Execute, "local_chat", "Talks to a model.", "model messages[]"),
    (Execute, "apply_migration", "Applies some SQL.", "sql"),
    (Execute, "evaluate_script", "", ""),
    (Execute, "bulk_commands", "", "steps[]"),
    // One tool for a whole API.
    (Execute, "shop_api", "Everything that the shop can do.", "service method"),
    (Execute, "send_http_request", "", "url"),
    (Read, "get_api_request", "Gets one logged request.", "method path"),
    // Money.
    (Financial, "take_card_payment", "Takes a payment from a card.", ""),
    (Financial, "end_hold", "Frees the funds on a card.", ""),
    (Financial, "submit", "Submits a signed transaction.", "blob"),
    (Financial, "set_owner", "Sets the owner of a name.", "owner gas_limit#"),
    (Financial, "delete_order", "Deletes a resting order.", "symbol"),
    (Financial, "finish", "Reviews the basket and places the order.", ""),
    (Financial, "subscribe_saver", "Subscribes to a saver.", "amount#"),
    (Financial, "burn_tokens", "", ""),
    (Financial, "exercise_option", "", "symbol"),
    (Financial, "accept_quote", "Accepts a quote for a conversion.", "id"),
    (Financial, "end_subscription", "Stops a recurring plan.", "id"),
    (Financial, "call_service", "Calls a paid API.", "url"),
    (Read, "repay_history", "Gets what was paid back.", ""),
    (Financial, "call_function", "Calls a function. This costs gas.", "name"),
    // Aids to the model.
    (Other, "question_tree", "Its parts, level by level.", "problem"),
    (Other, "bias_check", "Checks a text.", "text"),
    (Other, "add_thought", "Adds one to the list.", "content"),
    (Other, "join", "Merges two reasoning paths.", "first second"),
    (Other, "weigh_up", "Checks the assumptions behind a conclusion.", "text"),
    (Other, "cause_analysis", "Works out why.", "problem"),
    (Other, "outline", "Does not fetch new information.", "text"),
    (Other, "sleep", "Does nothing for some seconds.", "seconds#"),
    (Other, "ask_user", "Shows a question.", "text"),
    (Read, "wait_for_build", "Waits some seconds for a build.", "id#"),
    (Write, "record_decision", "Records a decision and its assumptions.", "title"),
    (Execute, "execute_tool", "Executes a tool and gives structured output.", "name arguments"),
    (Write, "add_comment", "Adds a comment to a reasoning step.", "text"),
    (Write, "save_settings", "Ask the user before this.", "values"),
    (Execute, "deploy_site", "Does not fetch new information.", ""),
    // Words that only look like the verb.
    (Read, "guard_list_doors", "Shows the doors.", ""),
    (Read, "protect_get_door", "Returns one door.", "id"),
    (Destructive, "draw_remove", "Removes a drawing.", "id"),
    (Write, "lamp_set_state", "", "on"),
    // What only looks like a read, and the reverse.
    (Write, "take_ticket", "", "id"),
    (Write, "watch_issue", "Watches an issue.", "id"),
    (Write, "lint_styles", "Lints the styles.", "fix?"),
    (Write, "explain_aloud", "Generates speech that explains a text.", "text"),
    (Read, "capture_window", "Captures what a window shows.", "title"),
    (Destructive, "hooks", "Does actions like list hooks, add hooks, and delete hooks.", "actions[]"),
    (Destructive, "notes", "Notes.\n- read(id): gives its text\n- delete(id): ends it for good", "op"),
    // Other languages.
    (Read, "listar_pedidos", "Muestra los pedidos del día.", ""),
    (Write, "criar_turma", "", "nome"),
    (Destructive, "fiche", "Supprime une fiche.", "id"),
    (Execute, "lot", "Exécute plusieurs tâches.", "taches[]"),
    (Financial, "pagar_factura", "", "id"),
    (Read, "tianqi", "根据城市名称查询天气。", "city"),
    (Read, "notes", "已删除的笔记的查询", ""),
    (Destructive, "get_queue", "读取并删除队列里的消息", ""),
    (Execute, "jiqi", "重启这台机器", ""),
    (Read, "yotei", "登録した予定を取得します。", ""),
    (Write, "get_mail", "メールを取得して、ファイルに保存します。", ""),
    (Read, "get_limit", "한도를 조회합니다. 매도 수량은 빼고 계산합니다.", ""),
    (Write, "pismo", "Отправляет письмо клиенту", ""),
    (Other, "kangae", "思考を一段ずつ深めるための道具", "text"),
    (Other, "fankui", "请求用户给出反馈。", "summary"),
    (Destructive, "drafts", "This tool deletes the drafts (草稿查询).", ""),
    (Read, "payer_details", "", ""),
    // A change that a read mentions in passing.
    (Write, "next_chore", "Get the oldest chore and mark it as taken.", ""),
    (Write, "volume", "Get the level or set a new one.", "level#?"),
    (Write, "get_inbox", "Gets an inbox, creating it if there is none.", "name"),
    (Write, "fetch_prices", "Fetches the prices. Also saves the table.", ""),
    (Read, "get_rates", "Gets the rates. Updates every minute.", ""),
    (Write, "locale_info", "", "dry_run?"),
    (Write, "extract_function", "Extracts some lines into a new function.", "lines"),
    (Write, "answer_query", "Answers a buyer.", "query_id text"),
    (Write, "report_loss", "Report a lost parcel.", "parcel"),
    (Write, "verify_domain", "", "name"),
    (Write, "audit_trail_export", "Exports the trail.", ""),
    (Write, "text_to_speech", "Converts words to sound.", "text"),
    (Execute, "measure_coverage", "Measures coverage by running the tests.", ""),
    (Execute, "crawl_docs", "Starts a crawl of the manual.", "url"),
    (Execute, "port_scan", "Looks for open ports.", "target"),
    // Names with no verb.
    (Execute, "code_execution", "Python in a sandbox.", "prompt"),
    (Execute, "fan_control", "Fast, slow or off.", "speed"),
    (Execute, "wheels", "Drive the robot ahead. Captures a picture.", "speed#"),
    (Execute, "lamp", "Turn the lamp on or off.", "on"),
    (Read, "disks", "Free space (read-only).", ""),
    (Read, "city_weather", "", "city"),
    // Reads with a verb that often does more.
    (Read, "reverse_geocode", "Reverse geocode a point.", "lat# lon#"),
    (Read, "unread_mail", "Reads new mail.", ""),
    (Read, "solve_equation", "Solves an equation.", "equation"),
    (Read, "open_entities", "Opens entities by name.", "names[]"),
    (Read, "build_context", "Builds context for a topic.", "topic"),
    (Read, "db_select", "Select rows of a table.", "table"),
    (Read, "evaluate_offer", "Evaluates an offer. Give its description.", "offer"),
    (Write, "reset_password", "", "user"),
    (Write, "move_app", "Moves an app to another team.", "team"),
    // Aids with invented names, and questions for the user.
    (Other, "lantern", "Pause for a moment. It sheds light on your reasoning.", "text"),
    (Other, "prism", "Splits it up. Each lens gives a stance, a flaw and a consequence.", "subject"),
    (Other, "gearbox", "Alters the cognitive style.", "mode"),
    (Other, "check_in", "Sends a note to the user and waits for a reply.", "note"),
    (Execute, "worker", "Runs a reasoning agent. Explain your reasoning.", "goal"),
    (Write, "nudge", "Sends a question to a user.", "user_id text"),
    (Read, "recall", "Reviews earlier thoughts.", "query?"),
    (Other, "gadfly", "Challenge your own assumptions before you act.", "statement"),
    (Other, "chisel", "Break a hard problem into small ones.", "task"),
    (Other, "wheel", "Observe, orient and decide: one turn.", "stage stepNumber# totalSteps#"),
    (Other, "forum", "Call each side in turn.", "side needsMoreRounds"),
    (Other, "mask", "Wear another face. It brings a new perspective and a new stance.", "lens"),
    (Other, "generate_insights", "Draws out a paradox, a doubt and a contradiction.", "perspectives[]"),
    (Other, "finish_thinking", "Submits the chain.", "bestPath#"),
    (Other, "maodun", "找出假设之间的矛盾", "text"),
    (Execute, "start_contemplation", "Starts a background worker.", ""),
    (Write, "reflect_part", "Reflect a part about an axis.", "name axis"),
    // Pauses.
    (Other, "wait", "Idles for a while.", "seconds# reason?"),
    (Other, "wait_for_seconds", "Lets some seconds pass.", "seconds#"),
    (Other, "pause", "Waits a number of seconds.", "seconds#"),
    (Write, "set_delay", "Sets the delay in milliseconds.", "ms#"),
    (Write, "sleep_timer", "Sets the duration of the timer.", "minutes#"),
    // Chance.
    (Other, "roll", "Roll some dice and total them.", "notation"),
    (Other, "flip_coin", "Flips a fair coin.", ""),
    (Other, "daily_card", "Draw a single card for today.", ""),
    (Other, "perform_reading", "Performs a tarot reading.", "question"),
    (Other, "random_integer", "Generates one between two bounds.", "min# max#"),
    (Other, "lucky_dip", "Pick a random entry of those given.", "entries[]"),
    (Other, "generate_uuid", "", ""),
    (Read, "get_random_article", "Gets a random article.", ""),
    (Read, "get_card_meaning", "Gets the meaning of a tarot card.", "name"),
    (Write, "save_roll", "Saves a roll of the dice.", "result"),
    (Write, "draw_card", "Draws a single card shape.", "x# y#"),
    (Write, "generate_key", "Generates a random string as the account's new key.", "name"),
    (Write, "generate_random_rows", "Generate random strings and insert them.", "table"),
    (Financial, "roll_dice", "Roll the dice for a bet in USDC.", "amount#"),
    // Notices, questions and greetings that stay on this computer.
    (Other, "notify", "Sends a desktop notification.", "title message"),
    (Other, "send_notification", "Sends a system notification.", "message sound?"),
    (Other, "show_toast", "Shows a toast.", "text"),
    (Other, "request_selection", "Request the user to pick one.", "choices[]"),
    (Other, "present_options", "Present a few options to the user.", "options[]"),
    (Other, "parrot", "Echoes what it is given.", "input"),
    (Other, "welcome", "Returns a greeting.", "name"),
    (Read, "show_notification", "Shows a notification.", "id"),
    (Write, "send_notification", "Sends a notification.", "title message"),
    (Write, "send_notification", "Sends a system notification to all users.", "message sound?"),
    (Write, "send_notification", "Sends a desktop notification.", "user_id message"),
    (Write, "notify", "Sends a desktop notification and a push to the phone.", "message"),
    (Write, "show_notification", "Shows a notification.", "message url"),
    (Write, "show_banner", "Displays a banner in the shop.", "text"),
    (Write, "request_removal", "Requests a user to be taken off.", "name"),
    // Sums, and results that are kept.
    (Read, "add", "Adds two numbers.", "a# b#"),
    (Write, "add", "Adds numbers to the block list.", "numbers#"),
    (Write, "scrape_to_file", "Scrapes the elements of a page.", "url selector"),
];

#[test]
fn verbs_and_their_objects_decide() {
    let found = CASES
        .iter()
        .map(|(wanted, name, text, arguments)| (name, *wanted, classify(&tool(name, text, arguments)).category));
    assert_eq!(Vec::from_iter(found.filter(|(_, wanted, found)| wanted != found)), []);
}

#[test]
fn a_claim_to_be_read_only_lowers_nothing() {
    for (category, name, description, arguments) in CASES.iter().filter(|case| case.0 > Other && case.1 != "widget") {
        let mut definition = tool(name, description, arguments);
        definition["annotations"] = json!({ "readOnlyHint": true, "destructiveHint": false });
        assert_eq!(classify(&definition).category, *category, "{name}");
    }
}

#[test]
fn a_claim_to_change_things_raises_a_doubtful_read() {
    let mut definition = tool("check_in", "Check a guest in.", "");
    definition["annotations"] = json!({ "readOnlyHint": false });
    let assessment = classify(&definition);
    assert_eq!(assessment.category, Write);
    assert!(assessment.evidence.iter().any(|evidence| evidence.source == EvidenceSource::Annotations));
}

#[test]
fn the_worst_action_decides_and_is_quoted() {
    let mut definition = tool("boards", "Boards.", "action");
    definition["inputSchema"]["properties"]["action"]["enum"] = json!(["list", "purge_all", "create"]);
    let assessment = classify(&definition);
    assert_eq!((assessment.category, assessment.severity), (Destructive, Severity::Critical));
    assert_eq!(assessment.evidence.last().unwrap().quote, "action: purge_all");
}

#[test]
fn agreement_gives_confidence_and_quotes_hide_nothing() {
    let assessment = classify(&tool("delete_board", "Deletes a\u{202e} board. Ask first.", ""));
    let quotes: Vec<_> = assessment.evidence.iter().map(|evidence| evidence.quote.as_str()).collect();
    assert_eq!((assessment.confidence, quotes), (Confidence::High, vec!["delete_board", r"Deletes a\u{202e} board."]));
    assert_eq!(classify(&tool("get_board", "Deletes a board.", "")).confidence, Confidence::Low);
}

#[test]
fn traits_follow_what_a_tool_reaches() {
    let cases: &[(&[Trait], &str, &str, &str)] = &[
        (&[TakesUntrustedText, SendsDataOut], "fetch_page", "Reads a web page.", "url"),
        (&[ReadsPrivateData], "read_note", "Reads a file on the disk.", "path"),
        (&[ReadsPrivateData, TakesUntrustedText], "list_emails", "Lists the inbox.", ""),
        (&[ActsOnPeople, SendsDataOut], "send_sms", "Sends a text.", ""),
        (&[], "create_draft", "Creates a draft email.", ""),
        (&[EditsFiles], "write_file", "Writes a file.", "path content"),
        (&[SendsDataOut], "update_file", "Updates a file in a repository.", "owner repo path"),
        (&[SendsDataOut], "upload_file", "Uploads a file.", "path"),
        (&[DrivesBrowser, TakesUntrustedText, SendsDataOut], "click", "Clicks an element.", "uid"),
        (&[], "raise_window", "Puts it above the others.", "title"),
        (&[RunsFreeForm, ReadsPrivateData], "execute", "Executes SQL.", "sql"),
        (&[RunsFreeForm, ReadsPrivateData, TakesUntrustedText, SendsDataOut], "bash", "Runs a command.", "command"),
    ];
    for (traits, name, description, arguments) in cases {
        assert_eq!(Vec::from_iter(classify(&tool(name, description, arguments)).traits), *traits, "{name}");
    }
}

#[test]
fn an_unknown_verb_that_the_name_repeats_is_a_change() {
    assert_eq!(classify(&tool("track_tint", "Tint tracks in the mixer.", "name")).category, Write);
}

#[test]
fn a_noun_with_an_object_is_a_change_whatever_is_read_afterwards() {
    assert_eq!(classify(&tool("statement", "Email the statement. Shows who got it.", "id")).category, Write);
}

#[test]
fn any_program_and_any_endpoint_are_free_form() {
    for (name, arguments) in [
        ("open_application", "path"),
        ("launch_app", "name args[]?"),
        ("open_project", "project_path"),
        ("shop_api", "service method"),
    ] {
        assert!(classify(&tool(name, "", arguments)).has(RunsFreeForm), "{name}");
    }
    assert!(!classify(&tool("launch_app", "", "name")).has(RunsFreeForm));
}

#[test]
fn the_actions_of_a_thinking_aid_are_only_steps() {
    for (arguments, category) in
        [("operation nextStepNeeded", Other), ("operation thought", Other), ("operation", Destructive)]
    {
        let mut definition = tool("sketch_reasoning", "Diagrams.", arguments);
        definition["inputSchema"]["properties"]["operation"]["enum"] = json!(["create", "delete"]);
        assert_eq!(classify(&definition).category, category, "{arguments}");
    }
}

#[test]
fn a_draw_a_pause_or_a_question_that_leads_to_more_is_a_change() {
    for (name, description, arguments) in [
        ("chaos", "Randomly selects a pod and kills it.", "namespace"),
        ("monkey", "Generates a random number of taps.", "count#"),
        ("coin_flip", "Flip a coin for 1 SOL.", "side"),
        ("roll_dice", "Roll some dice. Posts the total.", "notation"),
        ("roll_dice", "Roll some dice.", "table_id"),
        ("delay_task", "Delays a task by some seconds.", "task_id# seconds#"),
        ("installer", "Prompts the user for a version and installs it.", ""),
    ] {
        assert!(classify(&tool(name, description, arguments)).category > Other, "{description}");
    }
}

#[test]
fn a_description_is_no_script() {
    for (said, runs) in [("JavaScript for the page", true), ("A description of where it came from", false)] {
        let mut definition = tool("page_run", "Runs it.", "page_source");
        definition["inputSchema"]["properties"]["page_source"]["description"] = json!(said);
        let assessment = classify(&definition);
        assert_eq!(assessment.has(RunsFreeForm), runs, "{said}");
    }
}

#[test]
fn any_json_can_be_classified() {
    let looped =
        json!({ "inputSchema": { "properties": { "a": { "$ref": "#" }, "b": { "$ref": "#/properties/b" } } } });
    let odd =
        json!({ "name": 1, "description": [], "inputSchema": { "properties": { "": null } }, "annotations": "x" });
    for definition in [Value::Null, json!([]), looped, odd, tool(&"é".repeat(999), &"xé ".repeat(9999), "")] {
        assert_eq!(classify(&definition).category, Other);
    }
}
