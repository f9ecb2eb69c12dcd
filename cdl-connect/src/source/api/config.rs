//! The settings of `source api`.

use std::time::Duration;

use cdl_eval::SettingInfo;
use encoding_rs::Encoding;
use reqwest::header::AUTHORIZATION;
use url::Url;

use super::ask::{Ask, NEEDS_BODY, Slot};
use super::field::{Field, encoding};
use super::paging::{Next, Paging};
use super::payload;
use super::since::Since;
use crate::net::auth::{Auth, Credentials, header};
use crate::net::digest::short_digest;
use crate::net::{address, http};
use crate::seam::POLL;
use crate::settings::{duration, first_word, size};
use crate::source::folder::Folder;
use crate::{Error, Options, Setting, Settings};

#[rustfmt::skip]
mod declared {
    use cdl_eval::{Secret, SettingInfo};

    pub(super) const URL: SettingInfo = SettingInfo::new("url", "URL", "The whole URL, in place of `api` and `route`.").hiding(Secret::InUrl);
    pub(super) const API: SettingInfo = SettingInfo::new("api", "NAME", "The name of a service whose base URL is given when the capture runs.");
    pub(super) const ROUTE: SettingInfo = SettingInfo::new("route", "PATH", "The path under the service's base URL.").hiding(Secret::InUrl);
    pub(super) const AUTH: SettingInfo = SettingInfo::new("auth", "bearer TOKEN|basic USER:PASSWORD|oauth2 TOKEN_URL ID SECRET [SCOPE…]", "The credential for each request.").hiding(Secret::AfterFirstWord);
    pub(super) const HEADER: SettingInfo = SettingInfo::new("header", "NAME VALUE", "A header for each request.").hiding(Secret::AfterFirstWord).repeating();
    pub(super) const BODY: SettingInfo = SettingInfo::new("body", "JSON|@FILE", "What to POST. `$env` values in it stay text.").hiding(Secret::Whole);
    pub(super) const NEXT: SettingInfo = SettingInfo::new("next", "VALUE [as PARAMETER]", "The next page's URL, or what to send for it: a path, `$offset`, `$page`, `$last.FIELD` or `$header.NAME`. By default the `Link` header leads on.");
    pub(super) const MORE: SettingInfo = SettingInfo::new("more", "PATH", "Paging ends when this is not true.");
    pub(super) const TOTAL: SettingInfo = SettingInfo::new("total", "PATH", "Paging ends at this count, and a snapshot with fewer items is partial.");
    pub(super) const SINCE: SettingInfo = SettingInfo::new("since", "PATH as PARAMETER", "Asks only for what changed, by sending the greatest value that items have had there.");
    pub(super) const FULL: SettingInfo = SettingInfo::new("full", "DURATION", "Under `since`, the time between two polls that read everything.").by_default("1d");
    pub(super) const TIMEOUT: SettingInfo = SettingInfo::new("timeout", "DURATION", "How long one request may take.").by_default("1m");
    pub(super) const RETRIES: SettingInfo = SettingInfo::new("retries", "NUMBER", "How often a page is asked for again within one poll.").by_default("3");
    pub(super) const MAX_PAGES: SettingInfo = SettingInfo::new("max_pages", "NUMBER", "How many pages one snapshot may have.").by_default("10000");
}
use declared::*;

pub(super) const SETTINGS: &[SettingInfo] = &[
    URL, API, ROUTE, POLL, AUTH, HEADER, BODY, NEXT, MORE, TOTAL, SINCE, FULL, TIMEOUT, RETRIES,
    MAX_PAGES,
];

pub(super) struct Config {
    /// The first page, without a login.
    pub(super) first: Ask,
    /// Every configured header. They go to the origin of `first` and to no other.
    pub(super) credentials: Credentials,
    pub(super) paging: Paging,
    pub(super) since: Option<Since>,
    pub(super) full: Duration,
    /// The capture's own `encoding`, for reading `next`.
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    pub(super) max_pages: usize,
    pub(super) max_bytes: usize,
    /// Changes with whatever decides what is asked for and how the answer is read.
    pub(super) digest: String,
}

impl Config {
    pub(super) fn new(settings: &Settings, options: &Options) -> Result<Config, Error> {
        let mut url = first_url(settings, options)?;
        url.set_fragment(None);
        let headers = settings.all(&HEADER).map(|line| line.read(header));
        let headers = headers.collect::<Result<Vec<_>, _>>()?;
        let login = address::take_login(&mut url).map(Auth::from);
        let auths = login.into_iter().chain(auth(settings)?);
        let credentials =
            Credentials::new(headers, auths).map_err(|_| second_authorization(settings))?;
        let shaping = settings
            .lines
            .iter()
            .filter(|line| ![URL.name, AUTH.name, POLL.name, FULL.name].contains(&&*line.name));
        let shape: String = shaping
            .map(|line| format!("\n{} {}", line.name, line.value))
            .collect();
        let body = body(settings, options)?;
        let digest = short_digest(&format!(
            "{url}{shape}{}",
            body.as_deref().unwrap_or_default()
        ));
        let first = Ask { url, body };
        let next = settings.read(&NEXT, |text| {
            let next = Next::parse(text)?;
            next.slot().map_or(Ok(()), |slot| has_room(&first, slot))?;
            next.start(&first).map(|_| next)
        })?;
        let since = settings.read(&SINCE, |text| {
            let since = Since::parse(text)?;
            has_room(&first, &since.slot).map(|()| since)
        })?;
        full_needs_since(settings)?;
        // An item that is passed over or held cannot show that two pages meet.
        let drops_items = |line: &Setting| ["ignore", "on_invalid"].contains(&&*line.name);
        Ok(Config {
            digest,
            first,
            credentials,
            paging: Paging {
                next: next.unwrap_or(Next::LinkHeader),
                more: settings.read(&MORE, Field::parse)?,
                total: settings.read(&TOTAL, Field::parse)?,
                may_overlap: !settings.lines.iter().any(drops_items),
            },
            since,
            full: settings.value(&FULL, duration)?,
            encoding: settings
                .lines
                .iter()
                .find(|line| line.name == "encoding")
                .and_then(|label| encoding(&label.value)),
            timeout: settings.value(&TIMEOUT, duration)?,
            retries: settings.value(&RETRIES, retries)?,
            max_pages: settings.value(&MAX_PAGES, count)?,
            max_bytes: settings.value(&cdl_eval::MAX_BYTES, size)?,
        })
    }
}

/// All that is wrong whatever `$env` and the options may give.
pub(super) fn faults(settings: &Settings) -> Vec<Error> {
    let mut faults: Vec<Error> = settings
        .faults(&URL, http_url)
        .into_iter()
        .chain(settings.faults(&POLL, duration))
        .chain(settings.faults(&AUTH, written_auth))
        .chain(settings.faults(&HEADER, header))
        .chain(settings.faults(&NEXT, |text| written_next(settings, text)))
        .chain(settings.faults(&MORE, Field::parse))
        .chain(settings.faults(&TOTAL, Field::parse))
        .chain(settings.faults(&SINCE, |text| {
            written_slot(settings, &Since::parse(text)?.slot)
        }))
        .chain(settings.faults(&FULL, duration))
        .chain(full_needs_since(settings).err())
        .chain(
            settings
                .get(&BODY)
                .and_then(|line| written_body(line).err()),
        )
        .chain(settings.faults(&TIMEOUT, duration))
        .chain(settings.faults(&RETRIES, retries))
        .chain(settings.faults(&MAX_PAGES, count))
        .collect();
    faults.extend(settings.all(&API).filter_map(|api| service_name(api).err()));
    faults.extend(settings.get(&API).and(settings.get(&URL)).map(url_and_api));
    let has_login = |url: &Setting| {
        http_url(&url.value).is_ok_and(|mut url| address::take_login(&mut url).is_some())
    };
    let authorizes =
        |line: &Setting| header(&line.value).is_ok_and(|(name, _)| name == AUTHORIZATION);
    let authorizations = [
        settings.get(&AUTH).is_some(),
        settings.all(&URL).any(has_login),
        settings.all(&HEADER).any(authorizes),
    ];
    if authorizations
        .into_iter()
        .filter(|&is_given| is_given)
        .count()
        > 1
    {
        faults.push(second_authorization(settings));
    }
    faults
}

fn second_authorization(settings: &Settings) -> Error {
    settings
        .wrong("has more than one authorization")
        .with_hint("keep one of `auth`, `header Authorization` and a login in the URL")
}

fn url_and_api(url: &Setting) -> Error {
    url.wrong("give either `url` or `api`, not both")
}

fn http_url(text: &str) -> Result<Url, String> {
    address::parse(text, http::SCHEMES)
}

fn first_url(settings: &Settings, options: &Options) -> Result<Url, Error> {
    let base = match (settings.get(&URL), settings.get(&API)) {
        (Some(url), None) => url.read(http_url)?,
        (None, Some(api)) => base_url(api, options)?,
        (Some(url), Some(_)) => return Err(url_and_api(url)),
        (None, None) => {
            return Err(settings
                .wrong("needs a `url`, or an `api` and a `route`")
                .with_hint("add a line such as `url https://example.com/items`"));
        }
    };
    Ok(settings
        .get(&ROUTE)
        .into_iter()
        .fold(base, |base, route| with_route(base, &route.value)))
}

fn service_name(api: &Setting) -> Result<&str, Error> {
    if api.value.contains(['/', ':']) {
        return Err(api
            .wrong("expected the name of a service")
            .with_hint("a URL goes in `url`"));
    }
    Ok(&api.value)
}

fn base_url(api: &Setting, options: &Options) -> Result<Url, Error> {
    let name = service_name(api)?;
    let base = options
        .apis
        .get(name)
        .ok_or_else(|| "none was given".to_owned());
    base.and_then(|base| http_url(base)).map_err(|cause| {
        api.wrong(format!("{name} needs a base URL: {cause}"))
            .lacking_base_url(name)
    })
}

/// Appends the route's path and query to those of the base, where `Url::join` would replace them.
fn with_route(mut url: Url, route: &str) -> Url {
    let (path, query) = route
        .split_once('?')
        .map_or((route, None), |(path, query)| (path, Some(query)));
    url.set_path(&format!(
        "{}/{}",
        url.path().trim_end_matches('/'),
        path.trim_start_matches('/')
    ));
    let query = url
        .query()
        .into_iter()
        .chain(query)
        .collect::<Vec<_>>()
        .join("&");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    url
}

/// The words of `oauth2` are told apart before `$env` is put in, so a secret may hold spaces.
fn auth(settings: &Settings) -> Result<Option<Auth>, Error> {
    let Some(line) = settings.get(&AUTH) else {
        return Ok(None);
    };
    match line.written.split_whitespace().collect::<Vec<_>>()[..] {
        [scheme, ref words @ ..] if scheme.eq_ignore_ascii_case("oauth2") && words.len() >= 3 => {
            let expand = |word: &&str| Ok(settings.expand(word)?.trim().to_owned());
            let words = words
                .iter()
                .map(expand)
                .collect::<Result<Vec<_>, Error>>()?;
            line.read(|_| Auth::oauth(&words)).map(Some)
        }
        _ => line.read(Auth::parse).map(Some),
    }
}

fn body(settings: &Settings, options: &Options) -> Result<Option<String>, Error> {
    let Some(line) = settings.get(&BODY) else {
        return Ok(None);
    };
    let template =
        line.read(|value| payload::template(&line.written, value, &Folder::of(options)))?;
    let body = payload::fill(&template, |reference| settings.expand(reference))?;
    line.read(|_| payload::check(&body))?;
    Ok(Some(body))
}

fn written_body(line: &Setting) -> Result<(), Error> {
    if line.written.starts_with('@') {
        return Ok(());
    }
    let body = payload::fill(&line.written, |_| Ok::<_, Error>(String::new()))?;
    line.read(|_| payload::check(&body))
}

fn has_room(first: &Ask, slot: &Slot) -> Result<(), &'static str> {
    first.with(slot, "0").map(drop)
}

fn written_slot(settings: &Settings, slot: &Slot) -> Result<(), &'static str> {
    match (slot, settings.get(&BODY)) {
        (Slot::Member(_), None) => Err(NEEDS_BODY),
        _ => Ok(()),
    }
}

fn written_next(settings: &Settings, text: &str) -> Result<(), &'static str> {
    let next = Next::parse(text)?;
    next.slot()
        .map_or(Ok(()), |slot| written_slot(settings, slot))?;
    let is_whole = |url: &&Setting| url.value == url.written && settings.get(&ROUTE).is_none();
    let url = settings.get(&URL).filter(is_whole);
    match (next.slot(), url.and_then(|url| http_url(&url.value).ok())) {
        (Some(Slot::Parameter(_)), Some(url)) => next.start(&Ask { url, body: None }).map(drop),
        _ => Ok(()),
    }
}

fn full_needs_since(settings: &Settings) -> Result<(), Error> {
    match settings.get(&FULL) {
        Some(_) => settings.require(&SINCE).map(drop),
        None => Ok(()),
    }
}

/// A token URL that waits for `$env` cannot be judged yet.
fn written_auth(text: &str) -> Result<(), String> {
    let (scheme, rest) = first_word(text);
    if scheme.eq_ignore_ascii_case("oauth2") && first_word(rest).0.contains("$env.") {
        return Ok(());
    }
    Auth::parse(text).map(drop)
}

fn retries(text: &str) -> Result<u32, &'static str> {
    text.parse().or(Err("expected a whole number"))
}

fn count(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .ok()
        .filter(|&count| count > 0)
        .ok_or("expected a whole number above zero")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_extends_the_base() {
        for (base, route, whole) in [
            ("http://x", "/items", "http://x/items"),
            ("http://x/v2", "items", "http://x/v2/items"),
            (
                "http://x/v2/?key=1",
                "/items?limit=5",
                "http://x/v2/items?key=1&limit=5",
            ),
            ("http://x", "//elsewhere/items", "http://x/elsewhere/items"),
        ] {
            assert_eq!(with_route(base.parse().unwrap(), route).as_str(), whole);
        }
    }
}
