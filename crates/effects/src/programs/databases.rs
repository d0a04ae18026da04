//! Databases' own clients, and the database that a project's tools reach.

use super::run::{Handler, Run};
use crate::files::Touch;
use crate::names::{Names, among};
use crate::reader::Reader;
use crate::shell::Stream;
use crate::sql::Database;
use crate::word::{UNSET, Word, joined, shown};
use crate::{Entry, Hazard, path};

pub const HANDLERS: &[(&str, Handler)] = &[
    ("psql", served),
    ("sqlite", sqlite),
    ("hosted_sql", hosted),
    ("redis", redis),
    ("mongo", mongo),
    ("dropdb", dropdb),
];

/// Where frameworks keep a development database that is only a file.
const USUAL_FILES: &str = "db.sqlite3 prisma/dev.db dev.db storage/development.sqlite3 db/development.sqlite3 \
    database/database.sqlite instance/app.db";

static REDIS_READS: Names = Names::new(
    "get mget exists type ttl pttl keys scan dbsize info ping echo time monitor strlen getrange hget hmget hgetall \
     hkeys hvals hlen hexists hscan lrange llen lindex smembers scard sismember sscan zrange* zrevrange* zcard \
     zcount zscore zrank zscan xrange xrevrange xlen xinfo xpending xread memory object slowlog latency pubsub \
     subscribe psubscribe select auth quit json.get role lastsave command randomkey dump",
);

/// To most frameworks `-e` is the environment, and not code.
pub fn takes_environment(run: &Run) -> bool {
    run.row.migrates() && run.row.name != "mix"
}

/// The database that a migration tool acts on. Nothing if it is the one that tests make and throw away.
pub fn of_project(reader: &mut Reader, run: &Run, hazard: Hazard) -> Option<Database> {
    let mut given = run.words.iter().map(|word| {
        word.text.split_once('=').filter(|(flag, _)| !flag.contains(':')).map_or(&*word.text, |(_, url)| url)
    });
    if let Some(database) =
        given.find_map(Database::at_url).or_else(|| Database::at_url(reader.setting("DATABASE_URL")?))
    {
        return Some(database);
    }
    let variables = ["RAILS_ENV", "NODE_ENV", "MIX_ENV", "APP_ENV", "RACK_ENV"];
    let written =
        run.words.iter().filter_map(|word| word.text.split_once('=')).find(|(name, _)| variables.contains(name));
    let environment =
        written.map(|(_, value)| value).or(run.value("--env --environment -e").filter(|_| takes_environment(run)));
    let environment = environment.or_else(|| variables.iter().find_map(|name| reader.setting(name))).map(String::from);
    let folder = reader.database_owner();
    match environment.as_deref() {
        Some("test" | "testing") => return None,
        None | Some("development" | "dev" | "local") if reader.setting("DATABASE_URL").is_none() => {}
        other => {
            reader.acts_in("environment", other.unwrap_or_default());
            return Some(Database::Behind(format!("{folder} ({})", other.unwrap_or("\u{1}"))));
        }
    }
    let mut files = USUAL_FILES.split_whitespace().map(|file| path::join(&folder, file));
    let file =
        files.find(|file| hazard == Hazard::ChangeData && matches!(reader.disk().entry(file), Entry::File { .. }));
    Some(file.map_or(Database::Behind(folder), Database::File))
}

fn named(reader: &Reader, run: &Run, name: Option<&str>) -> Database {
    let mut words = run.words.iter().map(|word| word.text.as_str()).chain(name);
    words.find_map(|word| Database::at_url(word).filter(|_| word.contains("://"))).unwrap_or_else(|| {
        let field = |key: &str| name?.split(' ').find_map(|field| field.strip_prefix(key));
        let host = run.value("-h --host --hostname -S").or(field("host=")).or(reader.setting("PGHOST"));
        let name = if name.is_some_and(|name| name.contains('=')) {
            field("dbname=")
        } else {
            name.or(reader.setting("PGDATABASE"))
        };
        // `psql "$LIVE_URL"` is the same database call after call, though which one is not known.
        match reader.unset.as_deref().filter(|_| host.is_none() && name.is_some_and(|name| name.chars().eq([UNSET]))) {
            Some("DATABASE_URL") => reader.project_database(),
            Some(variable) => Database::Behind(format!("${variable}")),
            None => Database::served(host, name),
        }
    })
}

/// SQL as a client takes it, with the client's own commands on lines of their own.
fn script(reader: &mut Reader, text: &str, database: &Database) {
    let mut sql = String::new();
    for line in text.lines() {
        let Some(own) = line
            .trim_start()
            .strip_prefix(['\\', '.'])
            .filter(|own| own.starts_with(|first: char| first.is_alphabetic() || first == '!'))
        else {
            sql.extend([line.trim_end().trim_end_matches("\\G").trim_end_matches("\\gx"), "\n"]);
            continue;
        };
        let (command, rest) = own.split_once(' ').unwrap_or((own, ""));
        let file = Word::new(rest.trim().trim_matches(['\'', '"']));
        match command {
            "!" | "shell" | "system" => drop(reader.apart(|reader| reader.inner_line(rest, &Stream::Nothing))),
            "i" | "ir" | "include" | "read" => reader.deeper(|reader| from_file(reader, &file, database)),
            "o" | "output" | "once" | "backup" | "save" => reader.touch(Touch::Write, &file),
            "import" | "gexec" => reader.changes_data(Hazard::ChangeData, "adds or changes rows", database),
            "copy" if !rest.to_lowercase().contains(" to ") => {
                reader.changes_data(Hazard::ChangeData, "adds rows", database)
            }
            "restore" => reader.changes_data(Hazard::WipeData, "replaces everything with a backup", database),
            _ => {}
        }
    }
    reader.sql(&sql, database, false);
}

fn from_file(reader: &mut Reader, file: &Word, database: &Database) {
    reader.touch(Touch::Load, file);
    match reader.text_of(file) {
        Some(text) => script(reader, &text, database),
        None => reader.changes_data(Hazard::ChangeData, &format!("runs the SQL of {}", shown(&file.text)), database),
    }
}

fn session<'w>(
    reader: &mut Reader,
    run: &Run,
    database: &Database,
    texts: Vec<&'w Word>,
    files: Vec<&'w Word>,
) -> Stream {
    // These clients have commands of their own that run programs.
    reader.out.only_reads = false;
    texts.iter().for_each(|text| script(reader, &text.text, database));
    files.iter().filter(|file| file.text != "-").for_each(|file| from_file(reader, file, database));
    match run.input {
        _ if !texts.is_empty() || files.iter().any(|file| file.text != "-") => {}
        Stream::Text(text) => script(reader, text, database),
        Stream::File(file) => from_file(reader, file, database),
        Stream::Nothing => reader.opaque("opens a database's prompt, which takes input that cannot be seen"),
        _ => reader.changes_data(Hazard::ChangeData, "runs SQL that cannot be seen", database),
    }
    Stream::Unknown
}

fn served(reader: &mut Reader, run: &Run) -> Stream {
    let operands = run.operands();
    let database =
        named(reader, run, run.value("-d -D --dbname --database").or(operands.first().map(|name| name.text.as_str())));
    let texts = run.values("-c --command -e --execute -q -Q --query").collect();
    session(reader, run, &database, texts, run.values("-f --file -i --queries-file").collect())
}

fn sqlite(reader: &mut Reader, run: &Run) -> Stream {
    let operands = run.operands();
    let file = operands.first().map_or("", |file| &file.text);
    let database = Database::at_url(file).unwrap_or_else(|| Database::in_file(file));
    let texts = run.values("-cmd -c -s").chain(operands.iter().skip(1).copied()).collect();
    session(reader, run, &database, texts, run.values("-init -f").collect())
}

/// `wrangler d1 execute`, `turso db shell`, `bq query` and the like.
fn hosted(reader: &mut Reader, run: &Run) -> Stream {
    let (sql, names): (Vec<&Word>, Vec<&Word>) = run.operands().into_iter().partition(|word| word.text.contains(' '));
    let name = names.first().map(|name| name.text.as_str()).or(run.value("-a --app"));
    let database = match run.name {
        "wrangler" if !run.has("--remote") => Database::File(".wrangler/state/d1".into()),
        "prisma" | "manage.py" | "rails" => of_project(reader, run, Hazard::ChangeData).unwrap_or(Database::Memory),
        _ => Database::served(Some(run.name), name),
    };
    session(
        reader,
        run,
        &database,
        run.values("--command -c --sql").chain(sql).collect(),
        run.values("--file").collect(),
    )
}

fn dropdb(reader: &mut Reader, run: &Run) -> Stream {
    let database =
        named(reader, run, run.value("-d --dbname --db").or(run.operands().first().map(|name| name.text.as_str())));
    reader.opens(&database, true);
    let (hazard, deed) = match run.name {
        "dropdb" | "mysqladmin" => (Hazard::WipeData, "deletes everything"),
        _ if run.has("-c --clean --drop") => (Hazard::WipeData, "replaces the data with a backup"),
        _ => (Hazard::ChangeData, "loads data"),
    };
    reader.changes_data(hazard, deed, &database);
    Stream::Unknown
}

fn redis(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let database =
        named(reader, run, Some(run.value("-n").map_or("redis".into(), |number| format!("redis {number}")).as_str()));
    let given = Some(joined(run.operands())).filter(|line| !line.is_empty());
    let text = given.map(Into::into).or_else(|| reader.input_text(run.input));
    if text.is_none() && !run.has("--scan --bigkeys --stat --latency --memkeys") {
        reader.opaque("opens a database's prompt, which takes input that cannot be seen");
    }
    for line in text.as_deref().unwrap_or_default().lines().map(str::to_lowercase) {
        let verb = line.split_whitespace().next().unwrap_or("ping");
        if among(verb, "flushall flushdb") || among(verb, "del unlink") && reader.scope.is_repeated {
            reader.changes_data(
                Hazard::WipeData,
                if verb.starts_with("flush") { "deletes every key" } else { "deletes many keys" },
                &database,
            );
        } else if !REDIS_READS.has(verb)
            && !["config get", "client list", "cluster info", "cluster nodes"].iter().any(|read| line.starts_with(read))
        {
            reader.changes_data(Hazard::ChangeData, &format!("runs {}", shown(&verb.to_uppercase())), &database);
        }
    }
    reader.opens(&database, false);
    Stream::Unknown
}

fn mongo(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let (files, names): (Vec<&Word>, Vec<&Word>) =
        run.operands().into_iter().partition(|word| word.text.ends_with(".js"));
    let database = named(reader, run, names.first().map(|name| name.text.as_str()));
    let given = Some(joined(run.values("--eval"))).filter(|code| !code.is_empty()).map(Into::into);
    let code = given.or_else(|| reader.text_of(files.first()?)).or_else(|| reader.input_text(run.input));
    let Some(code) = code.map(|code| code.replace([' ', '\n'], "")) else {
        reader.changes_data(Hazard::ChangeData, "runs commands that cannot be seen", &database);
        return Stream::Unknown;
    };
    let has = |calls: &str| calls.split(' ').any(|call| code.contains(call));
    if has(".dropDatabase( .drop( .deleteMany({}) .deleteMany() .remove({}) .updateMany({},") {
        reader.changes_data(Hazard::WipeData, "drops or overwrites whole collections", &database);
    } else if has(
        ".insert .update .delete .remove( .replaceOne .findOneAnd .findAndModify .bulkWrite .create .drop .rename \
         $out $merge",
    ) {
        reader.changes_data(Hazard::ChangeData, "changes documents", &database);
    }
    reader.opens(&database, false);
    Stream::Unknown
}
