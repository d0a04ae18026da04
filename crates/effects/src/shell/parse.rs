//! Commands, lists and redirections. Every function gives nothing if the text is not Bash.

use std::cell::OnceCell;
use std::rc::Rc;

use super::parse_word::Within;
use super::parser::{Document, Parser, ends_word};
use super::syntax::{Assignment, Node, Part, Redirect, Simple, Written, is_name, plain};

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub fn parse(text: &str) -> Option<Node> {
    Parser::new(text, 0, None).whole()
}

impl Parser<'_> {
    pub fn whole(mut self) -> Option<Node> {
        let node = self.list()?;
        self.rest().is_empty().then_some(node)
    }

    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") || self.rest().starts_with("\r\n") && self.eat("\r") {
        }
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn lines(&mut self) -> Option<()> {
        self.blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.document(document)?;
            }
            self.blanks();
        }
        Some(())
    }

    fn is_at(&self, keyword: &str) -> bool {
        self.rest().strip_prefix(keyword).is_some_and(|rest| rest.is_empty() || rest.starts_with(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.is_at(keyword) && self.eat(keyword)
    }

    fn list_until(&mut self, keyword: &str) -> Option<Node> {
        let list = self.list()?;
        self.keyword(keyword).then_some(list)
    }

    pub fn list(&mut self) -> Option<Node> {
        self.nested(|this| {
            let mut items = Vec::new();
            loop {
                this.lines()?;
                let is_closed = [")", ";;", ";&"].iter().any(|end| this.rest().starts_with(end));
                if is_closed || this.rest().is_empty() || CLOSERS.iter().any(|closer| this.is_at(closer)) {
                    return Some(Node::List(items));
                }
                let mut node = this.pipeline()?;
                this.blanks();
                let guards = this.eat("&&");
                if !guards && !this.eat("||") {
                    if this.eat("&") {
                        node = Node::Subshell(Box::new(node));
                    } else if !this.rest().starts_with(";;") && !this.rest().starts_with(";&") {
                        this.eat(";");
                    }
                }
                items.push((node, guards));
            }
        })
    }

    fn pipeline(&mut self) -> Option<Node> {
        while self.keyword("!") || self.keyword("time") || self.keyword("coproc") {
            self.keyword("-p");
        }
        let mut stages = vec![self.command()?];
        loop {
            self.blanks();
            self.copies_descriptor |= self.rest().starts_with("|&");
            if self.rest().starts_with("||") || !(self.eat("|&") || self.eat("|")) {
                return if stages.len() == 1 { stages.pop() } else { Some(Node::Pipe(stages)) };
            }
            self.lines()?;
            stages.push(self.command()?);
        }
    }

    fn command(&mut self) -> Option<Node> {
        self.blanks();
        let start = self.at;
        let node = if let Some(sum) = self.arithmetic("((") {
            Node::Test(vec![vec![sum?]])
        } else if self.eat("(") {
            let list = self.list()?;
            self.eat(")").then(|| Node::Subshell(Box::new(list)))?
        } else if self.keyword("{") {
            self.list_until("}")?
        } else if self.keyword("if") {
            self.branches()?
        } else if self.keyword("while") || self.keyword("until") {
            Node::While(Box::new(Node::List(vec![(self.list_until("do")?, false), (self.list_until("done")?, false)])))
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("function") {
            self.blanks();
            let name = plain(&self.word(Within::Line)?)?.to_owned();
            return self.function(name);
        } else {
            return self.simple();
        };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Some(if redirects.is_empty() {
            node
        } else {
            Node::Redirected(Box::new(node), redirects, self.range_from(start))
        })
    }

    fn branches(&mut self) -> Option<Node> {
        let mut parts = vec![(self.list_until("then")?, false)];
        loop {
            parts.push((self.list()?, false));
            if self.keyword("fi") {
                return Some(Node::List(parts));
            }
            (self.keyword("elif") || self.keyword("else") || self.keyword("then")).then_some(())?;
        }
    }

    fn for_loop(&mut self) -> Option<Node> {
        self.blanks();
        let (name, mut values) = match self.arithmetic("((") {
            Some(sum) => ("_".into(), vec![vec![sum?]]),
            None => (plain(&self.word(Within::Line)?)?.to_owned(), Vec::new()),
        };
        self.lines()?;
        if self.keyword("in") {
            self.blanks();
            while !self.rest().starts_with([';', '\n']) {
                values.push(self.some_word()?);
                self.blanks();
            }
        } else if values.is_empty() {
            values.push(vec![Part::Variable { name: "@".into(), operation: Vec::new(), is_quoted: true }]);
        }
        self.eat(";");
        self.lines()?;
        self.keyword("do").then_some(())?;
        Some(Node::For { name, values, body: Box::new(self.list_until("done")?) })
    }

    fn case(&mut self) -> Option<Node> {
        let (subject, mut arms) = (self.some_word()?, Vec::new());
        self.lines()?;
        self.keyword("in").then_some(())?;
        loop {
            self.lines()?;
            if self.keyword("esac") {
                return Some(Node::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.some_word()?);
                self.blanks();
            }
            self.eat(")").then_some(())?;
            arms.push((patterns, self.list()?));
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    fn test(&mut self) -> Option<Node> {
        let mut words = Vec::new();
        while !self.keyword("]]") {
            match self.rest().starts_with(ends_word) && !self.is_at_process() {
                true => self.at += 1,
                false => words.push(self.some_word()?),
            }
        }
        Some(Node::Test(words))
    }

    fn function(&mut self, name: String) -> Option<Node> {
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.eat(")").then_some(())?;
        }
        self.lines()?;
        Some(Node::Function(name, Rc::new(self.nested(Self::command)?)))
    }

    fn simple(&mut self) -> Option<Node> {
        let (start, mut simple) = (self.at, Simple::default());
        loop {
            simple.range = self.range_from(start);
            if self.redirect(&mut simple.redirects)? {
                continue;
            }
            if self.rest().starts_with('(') {
                let [name] = simple.words.as_slice() else { return None };
                return self.function(plain(name)?.to_owned());
            }
            if self.rest().is_empty() || self.rest().starts_with(ends_word) && !self.is_at_process() {
                return (self.at > start).then_some(Node::Simple(simple));
            }
            let program = simple.words.first().map(|word| plain(word).unwrap_or_default());
            let may_assign = matches!(program, None | Some("export" | "local" | "declare" | "readonly" | "typeset"));
            match may_assign.then(|| self.assigned_name()).flatten() {
                Some((name, appends)) => simple.assignments.push(self.assignment(name, appends)?),
                None => simple.words.push(self.some_word()?),
            }
        }
    }

    fn assigned_name(&mut self) -> Option<(String, bool)> {
        let rest = self.rest();
        let (name, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')?);
        let sign = ["=", "+="].into_iter().find(|sign| is_name(name) && after.starts_with(sign))?;
        self.at += name.len() + sign.len();
        Some((name.into(), sign == "+="))
    }

    fn assignment(&mut self, name: String, appends: bool) -> Option<Assignment> {
        if !self.eat("(") {
            return Some(Assignment { name, values: vec![self.word(Within::Line)?], is_array: false, appends });
        }
        let mut values = Vec::new();
        loop {
            self.lines()?;
            if self.eat(")") {
                return Some(Assignment { name, values, is_array: true, appends });
            }
            values.push(self.some_word()?);
        }
    }

    fn some_word(&mut self) -> Option<Written> {
        self.blanks();
        let start = self.at;
        self.word(Within::Line).filter(|_| self.at > start)
    }

    pub fn is_at_process(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    /// Whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Option<bool> {
        self.blanks();
        let digits = self.rest().bytes().take(3).take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.rest().split_at(digits);
        if !rest.starts_with(['<', '>', '&']) || self.is_at_process() {
            return Some(false);
        }
        let signs = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let Some(sign) = signs.into_iter().find(|sign| rest.starts_with(sign)) else { return Some(false) };
        self.at += digits + sign.len();
        self.blanks();
        let (start, word) = (self.at, self.some_word()?);
        let is_descriptor =
            plain(&word).is_some_and(|text| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'));
        match sign {
            "<<<" => redirects.push(Redirect::Text(Rc::new(word.into()))),
            "<<" | "<<-" => {
                let (written, body) = (&self.text[start..self.at], Rc::new(OnceCell::new()));
                let end = written.replace(['\'', '"', '\\'], "");
                redirects.push(Redirect::Text(body.clone()));
                self.pending.push(Document { is_quoted: end != written, end, strips_tabs: sign == "<<-", body });
            }
            "<&" | ">&" if is_descriptor => self.copies_descriptor = true,
            "<" | "<&" => redirects.push(Redirect::From(word)),
            _ => {
                let appends = sign.ends_with(">>") || sign == "<>";
                redirects.push(Redirect::To { file: word, appends, is_output: matches!(number, "" | "1") });
            }
        }
        Some(true)
    }

    fn document(&mut self, document: Document) -> Option<()> {
        let (start, mut end) = (self.at, self.text.len());
        for line in self.rest().split_inclusive('\n') {
            let bare = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            let after = bare.strip_prefix(&document.end).map(|after| after.trim_end_matches(['\n', '\r']));
            // Inside `$(…)`, Bash lets the closing bracket follow on the same line.
            let closes = after.is_some_and(|after| after.starts_with(')') && self.depth > 1);
            if after == Some("") || closes {
                end = self.at;
                self.at += if closes { line.len() - bare.len() + document.end.len() } else { line.len() };
                break;
            }
            self.at += line.len();
        }
        let body = match document.is_quoted {
            true => vec![Part::Text { text: self.text[start..end].into(), is_quoted: true }],
            false => {
                let mut inner = Parser::new(&self.text[..end], self.depth + 1, self.outer.clone());
                inner.at = start;
                inner.word(Within::Document)?
            }
        };
        document.body.set(body).ok()
    }
}
