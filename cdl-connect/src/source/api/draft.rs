//! A first capture for an API, from its first page.

use std::path::Path;

use cdl_eval::{Context, Draft, Plan, Skim, parse_capture};
use cdl_expr::json::{Document, Node};
use url::Url;

use super::config::{Config, SETTINGS};
use super::field::{self, json_at};
use super::page::{Answer, linked, next_header};
use super::request::Fetcher;
use crate::net::http;
use crate::source::spool::Spool;
use crate::{Error, Options, Settings};

const OFFSET_NAMES: [&str; 7] = [
    "offset",
    "skip",
    "$skip",
    "startAt",
    "startIndex",
    "resultOffset",
    "start",
];
const PAGE_NAMES: [&str; 3] = ["page", "pageNumber", "page_number"];
/// Parameters that hold a credential, though a longer name with the same ending need not.
const SECRET_NAMES: [&str; 4] = ["APPID", "JWT", "PASS", "PASSWD"];

/// Fetches the page at `url`, and drafts a capture that reads it and those after it.
///
/// `$env` values in `url` come from `context`, and stay as they are written. A password or a token
/// that stands in it is left out of the draft.
pub async fn draft_api(url: &str, context: &Context) -> Result<Draft, Error> {
    let unfit = |error: cdl_eval::Error| {
        Error::unavailable(format!(
            "cannot draft a capture for its first page: {}",
            error.message()
        ))
        .with_hint(error.hint())
        .caused_by(error)
    };
    let compile =
        |capture| Plan::compile(capture).map_err(|error| Error::setting(None, error.to_string()));
    let mut bare = parse_capture("capture Draft\n  source api").expect("it is a capture");
    bare.set("url", url);
    let options = Options::default();
    let config = Config::new(
        &Settings::of(&compile(&bare)?, context, SETTINGS)?,
        &options,
    )?;
    let (client, spool) = (
        http::client(config.timeout),
        Spool::new(&std::env::temp_dir()),
    );
    let mut fetcher = Fetcher::new(&client, &config, options.timing, spool);
    let answer = fetcher.get(&config.first, None, 1).await?;
    let answer = answer.expect("only a conditional request is answered without a page");
    let page = || answer.page.snapshot(&fetcher.spool);

    let name = Path::new(config.first.url.path());
    let draft = Draft::new(page(), Some(name), context).map_err(unfit)?;
    let skim = compile(draft.capture())?
        .skim(page(), 1, None, context)
        .map_err(unfit)?;
    let text = field::decode(&answer, &fetcher.spool, None).unwrap_or_default();
    let body = field::parse(&text).ok();
    let mut source = DraftedSource::at(url);
    source.page_like(&FirstPage {
        url: &config.first.url,
        answer: &answer,
        body: body.as_ref(),
        skim: &skim,
    });
    source.lines.insert(0, format!("url {}", source.url));
    draft
        .with_source("api", &source.lines, source.doubts)
        .map_err(unfit)
}

struct FirstPage<'a> {
    url: &'a Url,
    answer: &'a Answer,
    body: Option<&'a Document<'a>>,
    skim: &'a Skim,
}

#[derive(Default)]
struct DraftedSource {
    url: String,
    lines: Vec<String>,
    doubts: Vec<String>,
}

impl FirstPage<'_> {
    fn parameter(&self, names: &[&'static str]) -> Option<&'static str> {
        let is_sent = |wanted: &&str| self.url.query_pairs().any(|(name, _)| name == *wanted);
        names.iter().copied().find(is_sent)
    }

    /// A whole number with one of these names, in the envelope or an object of it.
    fn echoed(&self, names: &[&'static str]) -> Option<(&'static str, u64)> {
        let root = self.body?.root();
        let in_holder = |holder: Node<'_>| {
            let number = |name: &&'static str| Some((*name, holder.get(name)?.raw().parse().ok()?));
            names.iter().find_map(number)
        };
        in_holder(root).or_else(|| root.members().find_map(|(_, node)| in_holder(node)))
    }

    /// The path and the value of the link or cursor, if `next` can read it.
    fn way_on(&self) -> Option<(&str, Vec<String>, &str)> {
        let (spelt, value) = self.skim.way_on()?;
        let path = field::path(spelt)?;
        let is_scalar = !json_at(self.body?, &path)?.starts_with(['[', '{']);
        is_scalar.then_some((spelt, path, value))
    }

    fn last_has_id(&self) -> bool {
        let last = self
            .skim
            .last
            .as_deref()
            .and_then(|it| field::parse(it).ok());
        last.is_some_and(|last| last.root().get("id").is_some())
    }
}

impl DraftedSource {
    /// A capture is shared, so credentials in `url` give way to `$env` values.
    fn at(url: &str) -> DraftedSource {
        let mut source = DraftedSource::default();
        let url = url.trim().split('#').next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
        let login = rest.split('/').next().and_then(|it| it.rsplit_once('@'));
        source.url = match login {
            Some((login, _)) => {
                let hidden = match login.split_once(':') {
                    Some((user, password)) if !password.is_empty() => {
                        format!("{user}:{}", source.hide(password, "API_PASSWORD"))
                    }
                    _ => source.hide(login.trim_end_matches(':'), "API_USER"),
                };
                format!("{scheme}://{hidden}{}", &rest[login.len()..])
            }
            None => address.to_owned(),
        };
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let variable = name
                .to_ascii_uppercase()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let is_secret = [
                "KEY",
                "TOKEN",
                "SECRET",
                "PASSWORD",
                "SIG",
                "SIGNATURE",
                "AUTH",
            ]
            .iter()
            .any(|ending| variable.ends_with(ending))
                || SECRET_NAMES.contains(&variable.as_str());
            let pair = match is_secret && !value.is_empty() {
                true => format!("{name}={}", source.hide(value, &variable)),
                false => pair.replace(' ', "%20"),
            };
            source.add_to_query(&pair);
        }
        source
    }

    fn hide(&mut self, value: &str, variable: &str) -> String {
        if value.starts_with("$env.") {
            return value.to_owned();
        }
        self.doubts.push(format!(
            "A credential is left out of the URL. Set {variable} to it."
        ));
        format!("$env.{variable}")
    }

    fn add_to_query(&mut self, pair: &str) {
        self.url
            .push(if self.url.contains('?') { '&' } else { '?' });
        self.url += pair;
    }

    fn guess(&mut self, value: &str, parameter: &str) {
        self.lines.push(format!("next {value} as {parameter}"));
        self.doubts.push(format!(
            "The parameter `{parameter}` is a guess. Look it up in the service's documentation."
        ));
    }

    fn page_like(&mut self, page: &FirstPage<'_>) {
        let (headers, skim) = (&page.answer.headers, page.skim);
        if linked(headers) != Ok(None) {
            return;
        }
        match (page.way_on(), next_header(headers)) {
            (Some((spelt, _, value)), _)
                if value.contains("://") || value.contains('?') || value.starts_with('/') =>
            {
                return self.lines.push(format!("next {spelt}"));
            }
            (Some((spelt, path, value)), _) => {
                let name = path.last().map_or("", String::as_str);
                // Jira wants its token back under the same name, where Google's APIs drop the `next`.
                let is_jira = page
                    .body
                    .is_some_and(|it| it.root().get("isLast").is_some());
                let parameter = if is_jira {
                    name.to_owned()
                } else {
                    parameter_for(name, value)
                };
                self.guess(spelt, &parameter);
            }
            (None, Some(name)) => {
                let parameter = name.rsplit('-').next().unwrap_or(name).to_ascii_lowercase();
                self.guess(&format!("$header.\"{name}\""), &parameter);
            }
            (None, None) if !self.count_like(page) => return,
            (None, None) => {
                let total = skim.total().filter(|_| skim.more_flag().is_none());
                self.lines
                    .extend(total.map(|(path, _)| format!("total {path}")));
            }
        }
        self.lines
            .extend(skim.more_flag().map(|path| format!("more {path}")));
    }

    /// Paging without a link or a cursor. Says whether there is a sign of any.
    fn count_like(&mut self, page: &FirstPage<'_>) -> bool {
        let (skim, flag) = (page.skim, page.skim.more_flag());
        let totals = [
            skim.total().map(|it| it.1),
            page.answer.page.total.as_ref().map(|it| it.1),
        ];
        let has_more = totals.into_iter().flatten().any(|total| total > skim.items)
            || skim.way_on().is_some()
            || flag.is_some();
        if let Some(name) = page.parameter(&OFFSET_NAMES[..6]) {
            self.lines.push(format!("next $offset as {name}"));
        } else if let Some(name) = page.parameter(&PAGE_NAMES) {
            self.lines.push(format!("next $page as {name}"));
        } else if let Some((name, _)) = page.echoed(&OFFSET_NAMES).filter(|it| it.1 <= 1) {
            self.guess("$offset", name);
        } else if let Some((name, number)) = page.echoed(&PAGE_NAMES).filter(|it| it.1 <= 1) {
            self.add_to_query(&format!("{name}={number}"));
            self.guess("$page", name);
        } else if flag.is_some_and(|path| path.ends_with("exceededTransferLimit")) {
            self.lines.push("next $offset as resultOffset".to_owned());
        } else if flag == Some("has_more") && page.last_has_id() {
            self.guess("$last.id", "starting_after");
        } else if has_more {
            self.guess("$offset", "offset");
        } else {
            return false;
        }
        true
    }
}

/// What a cursor of this name is most often sent back as.
fn parameter_for(name: &str, value: &str) -> String {
    let rest = name.strip_prefix("next").or(name.strip_prefix("Next"));
    match (name, rest.map(|rest| rest.trim_start_matches(['_', '-']))) {
        ("endCursor" | "end_cursor", _) => "after".to_owned(),
        ("nextToken" | "NextToken", _) | (_, None) => name.to_owned(),
        (_, Some("")) if value == "2" => "page".to_owned(),
        (_, Some("")) => "cursor".to_owned(),
        (_, Some(rest)) => {
            let mut letters = rest.chars();
            let first = letters.next().map(|it| it.to_ascii_lowercase());
            first.into_iter().chain(letters).collect()
        }
    }
}
