//! What ordinary English and programming words say about a tool. No word here names a particular tool.

use std::collections::HashMap;
use std::sync::LazyLock;

/// A set of meanings, one bit each.
pub(crate) type Tags = u64;

macro_rules! vocabulary {
    ($($(#[$doc:meta])* $name:ident: $words:literal;)*) => {
        #[expect(clippy::upper_case_acronyms, reason = "each only numbers the constant of its name")]
        enum Bit { $($name),* }
        $($(#[$doc])* pub(crate) const $name: Tags = 1 << Bit::$name as u32;)*
        const LISTS: &[(Tags, &str)] = &[$(($name, $words)),*];
    };
}

vocabulary! {
    // Verbs.
    READ: "get list read search find fetch retrieve show describe view query lookup look check inspect browse count
        analyze analyse calculate compute estimate validate verify compare diff preview explain summarize summarise
        detect discover explore extract grep glob ls cat head tail stat peek scan scrape crawl watch wait poll monitor
        return display print report review audit diagnose lint parse decode encode resolve suggest recommend predict
        identify determine locate enumerate obtain provide give tell see is has exist ping whoami screenshot snapshot
        capture take measure translate geocode filter select load access ask answer research simulate quote blame
        visualize visualise assess rank classify recall trace track dump aggregate convert download export investigate
        examine troubleshoot introspect traverse gather collect derive forecast help echo transcribe assert map plan
        decide decompile disassemble depict ocr recognize observe calc multiply subtract interpret consult deobfuscate
        correlate infer tally score intersect";
    WRITE: "create add update set edit write put patch post insert append prepend modify change rename move copy clone
        duplicate upload save store upsert replace merge commit push pull checkout switch stage unstage stash rebase
        revert restore import assign unassign attach detach link unlink tag untag label mark unmark star unstar pin
        unpin follow unfollow like unlike vote upvote react comment reply send forward share invite notify publish
        unpublish subscribe unsubscribe enable disable activate deactivate toggle configure register unregister approve
        reject accept decline close reopen complete archive unarchive lock unlock mute unmute block unblock grant submit
        schedule reschedule book fork init initialize initialise make new generate draw compose record log remember
        memorize index reindex sync apply join leave increment decrement incr decr expire format style sort reorder
        resize group ungroup untrash undelete undo redo login logout authenticate authorize sign connect disconnect
        respond acknowledge dismiss snooze escalate promote demote mkdir mv cp touch chmod alter migrate scale rotate
        renew refresh regenerate setup provision allocate associate bind unbind protect unprotect ban unban kick
        broadcast tweet retweet repost draft annotate highlight embed ingest backup transition fix adjust rollback
        cordon uncordon suspend finalize void unmerge compress unzip zip encrypt enroll nominate flag bookmark reassign
        amend persist define customize populate overwrite override unset request confirm revise rate reserve enqueue
        unread unshare reconcile moderate place paste increase decrease reduce extend announce mutate raise turn split
        trim crop render combine freeze unfreeze hide unhide arm disarm dim pair unpair mount unmount seed prepare
        propose offer dispute slash onboard fulfill fulfil ship remind dial cast vacuum optimize repair relocate
        reparent retag stamp enrich queue cache enforce align distribute stretch transform resend scaffold refactor
        sanitize anonymize redact transpose quantize normalize extrude fillet chamfer bevel mirror flip fade blur paint
        wire reroute bake rig animate arrange nudge shift collapse dedupe deduplicate consolidate compact upscale
        retouch inject enrol deny whitelist blacklist allowlist quarantine isolate resubmit rsvp unflag favorite
        unfavorite boost curate learn equip craft route reverse enhance stabilize dislike bounce glue acquire organize
        organise cut retire implement recover reword tidy polish refine improve transcode remix synthesize instantiate
        emit transmit endorse certify finish postpone defer prioritize silence suppress restrict replicate shrink
        enlarge indent underline bump downvote reblog memorise reinforce jot finalise customise authorise";
    EXECUTE: "run execute exec eval evaluate invoke call trigger launch start stop restart kill spawn rerun retry deploy
        redeploy build rebuild compile test install upgrade play replay pause resume boot reboot shutdown dispatch abort
        interrupt terminate fire debug benchmark train interact rollout drain continue reconnect quit exit halt power
        actuate automate orchestrate backtest fly jump walk takeoff dig attack speak wake hibernate minimize maximize
        fullscreen rewind unpause fuzz exploit respawn teleport unload steer crack bruteforce vibrate beep shoot crouch
        eject poweroff poweron logoff hangup failover";
    DESTROY: "delete del remove rm rmdir drop destroy purge erase wipe truncate clear flush prune trash discard revoke
        uninstall forget cleanup clean reset cancel evict deprovision decommission teardown deregister shred pop
        invalidate expunge nuke obliterate dispose";
    /// Verbs that move money in any setting.
    PAY: "pay refund withdraw deposit buy sell purchase unstake repay borrow lend payout donate topup liquidate remit
        disburse reimburse cashout prepay autopay redeem";
    /// Verbs that move money where there is money.
    MOVE: "transfer swap trade charge stake bridge mint burn claim fund tip bet bid settle spend wrap unwrap supply
        invest release order airdrop escrow slash exchange sweep wager rebalance restake undelegate redelegate harvest
        hedge recharge delegate reclaim";
    /// What a hand does to a screen.
    GESTURE: "click dblclick tap press type fill hover drag scroll swipe navigate goto go emulate reload pinch shake
        input doubleclick rightclick longpress fling flick zoom visit";
    /// Verbs that say only that something is done.
    VAGUE: "manage management handle process perform do use control operate open skip seek manager exercise solve";
    THINK: "think thinking reason reasoning reflect brainstorm thought";
    /// Ways of thinking, which a tool may walk the model through.
    METHOD: "reasoning thinking mental cognitive metacognitive dialectical socratic argumentation reasoner metacognition
        brainstorm brainstorming deliberate deliberation ponder contemplate criticize ideation contemplative
        contemplation cognition scratchpad metacog rethink ideate dialectic steelman introspective meditate";
    /// What is thought about, and how. Each is an everyday word, so only several together tell of thinking.
    IDEA: "problem hypothesis hypotheses assumption argument premise conclusion bias fallacy perspective viewpoint
        analogy analogical decision dilemma systematic structured logical creative scientific ethical thesis antithesis
        synthesis critique contradiction inquiry idea concept principle paradigm tradeoff uncertainty cause causal
        technique methodology persona debate stochastic bayesian heuristic reflection belief decompose decomposition
        swot mind stepwise counterfactual causality causation intuition premortem ambiguity ambiguous lens stance
        worldview epistemic metaphor deductive inductive abductive rebuttal counterargument judgment reframe
        introspection devil flaw consequence philosophical philosophy conceptual interpretive reflective doubt certainty
        skeptic skeptical critic paradox divergent convergent lateral creativity inventive intuitive metaphorical
        conjecture deduction induction abduction syllogism ethic moral wisdom rebut blindspot subproblem";
    /// What is only ever drawn or thrown for luck.
    CHANCE: "dice tarot hexagram iching divination omikuji coinflip";
    /// Verbs that are nouns about as often, as in `deploy_status` or `list_push`.
    NOUNLIKE: "list set view query search count diff preview report review audit scan snapshot screenshot filter quote
        trace track access help research monitor watch forecast rank answer stat head tail aggregate load export
        download post patch commit push pull checkout stage stash merge link tag label mark star pin like vote comment
        reply share invite block lock grant schedule book fork record log index sync format style group draft store
        archive import backup transition flag bookmark tweet broadcast new change switch copy request sign scale run
        call trigger build test deploy play debug benchmark rollout trash refund deposit purchase payout transfer swap
        trade charge stake bridge claim fund tip bet bid supply release order airdrop type process control open go use
        reason thought zip fix setup select capture check highlight login boot mint burn upgrade clean rate reserve
        place leave turn split pair mount seed offer dispute ship queue cast crop expire input escrow exchange map
        freeze plan enrich cache power backtest zoom attack exploit transform mirror shift favorite boost wire rig paint
        fullscreen craft whitelist blacklist allowlist quarantine compact fade blur display print route visit score
        reverse unread";
    /// Verbs that a tool which only reads also uses of its answer: "builds a report", "runs a search".
    PRODUCE: "generate create build make run execute perform compose format draw call send submit request pull start
        test evaluate sort group debug invoke apply connect authenticate combine transform normalize";
    /// Verbs that leave no doubt that a tool reads.
    FETCH: "get list read search find fetch retrieve show view";
    /// Verbs of reading that also name changes, as in "verify a domain" or "watch a card".
    DOUBTFUL: "verify check resolve load access select track watch capture answer report review give provide collect
        monitor scan print convert extract ask tell rank look suggest simulate observe display score";
    /// Verbs that write only when they are given a place for their result.
    EXTRACT: "download export convert dump";
    /// Verbs that undo a connection between two things as often as they destroy one.
    DETACH: "remove clear reset cancel";
    /// Verbs that reach other people whatever their object.
    ADDRESS: "send reply forward share invite notify publish broadcast tweet retweet repost comment respond ban kick
        deploy redeploy escalate";
    JOIN: "and or then";
    /// Words before a description's verb.
    FILLER: "this tool function endpoint method command will can to for you a an the it that which allow let enable use
        used is help be please also user agent safely quickly batch bulk of able way purpose description deprecated beta
        experimental api force auto";

    // Objects and settings.
    /// Nouns that name an answer, as in `cluster_health`.
    ANSWER: "status info information detail history stat statistic summary metric log health overview result list
        version usage balance price quote report analysis analytic insight doc documentation schema tree count metadata
        state content profile guide capability diagnostic ticker data current latest recent available top trending
        config range member length size all preview search diff help instruction example reference performance candle
        orderbook portfolio calculation calculator weather direction distance diag about now news breakdown trend
        ranking leaderboard recommendation suggestion finder viewer checker analyzer inspector tracker";
    /// What money is moved by making one.
    PAYMENT: "payment refund payout transfer withdrawal deposit charge trade swap purchase transaction tx bet wager
        fund money loan escrow spending allowance tip donation remittance adjustment settlement disbursement payroll
        repayment redemption investment parlay voucher";
    /// Makes `order`, `position` and `token` matters of money.
    MONEY: "money fund payment pay usd usdc usdt btc eth ether sol sat satoshi bitcoin ethereum solana crypto
        cryptocurrency wallet erc20 erc721 erc1155 nft coin currency cent trading trade buy sell bank refund
        blockchain onchain gas wei lamport defi dex liquidity slippage leverage margin stock invoice billing billed
        charge price amount lightning payout fiat brokerage futures perp perpetual spot escrow balance cash stablecoin
        staking collateral lending loan payee iban ach sepa payroll mortgage sportsbook betting forex bnb trx xrp
        matic bep20 trc20 spl voucher remittance invest investment apy apr amm";
    /// Makes an order or a position a trade.
    MARKET: "dca twap vwap oco gtt bracket trailing profit profitable loss losing pnl slippage leverage ticker
        tradingsymbol qty odds broker equity";
    /// Records of money, which hold an amount without moving it.
    LEDGER: "invoice quote estimate expense product price coupon discount journal entry item deal opportunity receipt
        budget goal customer contact request draft record simulation";
    /// What is paid for by booking it.
    FARE: "flight hotel ride trip stay rental fare seat";
    /// What a market or a ledger holds.
    HOLDING: "order position token coin nft eth sol btc usdc ether sat bitcoin crypto asset liquidity leverage
        subscription option stake collateral share";
    /// Things kept about payments, which are not payments.
    PAPERWORK: "link method account note report template setting policy rule webhook address category label metadata
        comment alert limit term profile schedule watchlist config memo";
    BROWSER: "browser playwright puppeteer selenium webdriver chrome chromium firefox devtool dom selector xpath
        viewport webpage iframe";
    SCREEN: "element screen mouse keyboard cursor simulator emulator device tab dialog window button page app ui
        dropdown checkbox gui";
    /// What a hand works a computer with.
    INPUT: "mouse keyboard hotkey keystroke keypress keydown keyup keyevent mousedown mouseup mousemove gesture gamepad
        joystick";
    /// Where an application and a position are somebody's job.
    HIRING: "candidate applicant hiring recruiting vacancy";
    SQL: "sql sqlite postgres postgresql mysql mariadb mssql duckdb clickhouse bigquery snowflake ddl dml";
    DATABASE: "database db table";
    /// Where typed text is run.
    TERMINAL: "terminal shell pty tty repl tmux pane stdin ssh bash powershell";
    /// Things that run.
    PROCESS: "job pipeline workflow process run build task execution container server service instance session command
        script test deployment loop vm machine app application";
    /// Things that move or switch when they are told to.
    MACHINE: "robot drone vehicle motor device appliance printer player playback service server vm machine
        container computer desktop mouse keyboard";
    /// What ties two things together, and is easily tied again.
    TIE: "label tag reaction follower assignee watcher dependency dependent star like emoji reviewer filter
        selection highlight formatting favorite bookmark cache relation link subscriber count limit";
    FILE: "file directory folder dir filesystem disk workbook worksheet filepath filename notebook";
    /// What other people see, or are told of.
    SOCIAL: "message email mail sms dm comment reply tweet post invitation invite notification announcement review
        discussion collaborator campaign broadcast";
    /// What pops up on a screen to tell someone something.
    NOTICE: "notification toast popup dialog";
    /// What carries a message away from this computer, or who gets it there.
    AFAR: "push email mail sms webhook channel bot phone mobile remote recipient subscriber member customer team
        everyone slack discord telegram whatsapp";
    /// Where text comes from anyone at all.
    PUBLIC: "web internet website webpage online news wikipedia crawl scrape youtube reddit rss";
    /// Where text comes from other people, among private things.
    INBOX: "message email mail inbox sms dm comment issue ticket discussion thread review conversation chat tweet
        post attachment feed mention";
    /// Knowledge that is nobody's secret.
    COMMON: "documentation doc public weather time timezone market ticker blockchain";
    /// Shared places, where what is written can be read by others.
    SHARED: "issue ticket gist wiki page remote upload webhook bucket channel public url http request event push
        publish";
}

static WORDS: LazyLock<HashMap<&str, Tags>> = LazyLock::new(|| {
    let mut words = HashMap::new();
    for (tag, list) in LISTS {
        list.split_whitespace().for_each(|word| *words.entry(word).or_default() |= tag);
    }
    words
});

/// The meanings of a word in lower case, and whether an ending such as `-s` or `-ing` had to go first.
pub(crate) fn meanings(word: &str) -> (Tags, bool) {
    const ENDINGS: [(&str, &str); 5] = [("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e")];
    if let Some(tags) = WORDS.get(word) {
        return (*tags, false);
    }
    let stem = |(ending, restored): &(&str, &str)| {
        let stem = word.strip_suffix(ending).filter(|stem| stem.len() > 1)?;
        if restored.is_empty() { WORDS.get(stem) } else { WORDS.get([stem, restored].concat().as_str()) }
    };
    let plain = ENDINGS.iter().find_map(stem).copied();
    // What can be undone or redone is a change: "unsuspend", "rewrite".
    let undone = word.strip_prefix("un").or(word.strip_prefix("re")).and_then(|stem| WORDS.get(stem));
    if let Some(tags) = undone.filter(|tags| plain.is_none() && word.len() > 6 && **tags & (WRITE | EXECUTE) != 0) {
        return (tags & (WRITE | EXECUTE), false);
    }
    (plain.unwrap_or_else(|| if word.len() > 4 && word.ends_with("ly") { FILLER } else { 0 }), true)
}
