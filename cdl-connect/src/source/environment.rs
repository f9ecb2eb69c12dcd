//! Gives a capture the variables of an environment, in which nothing says which are credentials.

use cdl_eval::{Capture, Context, Plan, Secret, Timestamp, ast};

use super::CONNECTORS;
use super::folder::Folder;
use crate::{Options, credential_names};

/// `context` with the `$env` values that the plan needs and `env` has. One that a credential
/// setting uses is supplied as a [credential](Context::with_credential).
///
/// ```
/// use cdl_connect::source::supply_env;
/// use cdl_eval::{Context, Plan, Timestamp, parse_capture};
///
/// let text = "capture Orders\n  source webhook\n    route /$env.SHOP\n    auth bearer $env.TOKEN";
/// let (plan, context) = (Plan::compile(&parse_capture(text)?)?, Context::at(Timestamp::UNIX_EPOCH));
/// let context = supply_env(&plan, context, |_| Some("x".to_owned()));
/// assert!(context.is_credential("TOKEN") && !context.is_credential("SHOP"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn supply_env(plan: &Plan, context: Context, env: impl Fn(&str) -> Option<String>) -> Context {
    let values = plan.env_names().filter_map(|name| Some((name, env(name)?)));
    let context = values.fold(context, |context, (name, value)| {
        context.with_env(name, &value)
    });
    supply_credentials(context, in_settings(plan.source(), &env), &env)
}

/// The variables that are credentials in a capture's settings, and in the files that those name.
/// Captures that share an environment are each to be [supplied](supply_credentials) with all of them.
pub fn credentials_of(
    capture: &Capture,
    options: &Options,
    env: impl Fn(&str) -> Option<String>,
) -> Vec<String> {
    let names = lines(capture.source()).flat_map(|line| Context::env_names(&line.text));
    let context = supply_credentials(Context::at(Timestamp::UNIX_EPOCH), names, &env);
    let body = body_file(capture.source(), &context, options);
    let names = in_settings(capture.source(), &env).into_iter();
    (names.chain(Context::env_names(&body)).map(str::to_owned)).collect()
}

fn lines(source: Option<&ast::Source>) -> impl Iterator<Item = &ast::Setting> {
    source
        .into_iter()
        .flat_map(|it| &it.settings)
        .map(|it| &it.value)
}

fn in_settings(source: Option<&ast::Source>, env: impl Fn(&str) -> Option<String>) -> Vec<&str> {
    let credentials = lines(source).flat_map(|line| {
        // Under any kind of source, since an `auth` that is out of place is still a credential.
        let declared = CONNECTORS.iter().flat_map(|connector| connector.settings);
        let mut secrets = declared
            .filter(|it| it.name == line.name.as_str())
            .map(|it| it.secret);
        let secret = secrets.find(|&it| it != Secret::Nothing);
        credential_names(&line.text, secret.unwrap_or(Secret::Nothing), &env)
    });
    credentials.collect()
}

/// Adds the `$env` values in a file that the plan's source names, which [`Plan::env_names`] cannot
/// know. That file is a request's body, so they are credentials.
pub fn supply_env_of_files(
    plan: &Plan,
    context: Context,
    options: &Options,
    env: impl Fn(&str) -> Option<String>,
) -> Context {
    let body = body_file(plan.source(), &context, options);
    supply_credentials(context, Context::env_names(&body), env)
}

fn body_file(source: Option<&ast::Source>, context: &Context, options: &Options) -> String {
    let body = lines(source).find(|line| line.name.as_str() == "body");
    let name = body.and_then(|line| context.expand(line.text.strip_prefix('@')?).ok());
    // A file that cannot be read is reported when the source is opened.
    let text = name.and_then(|name| Folder::of(options).read(name.trim()).ok());
    text.unwrap_or_default()
}

/// `context` with those of `names` that `env` has, as [credentials](Context::with_credential).
pub fn supply_credentials(
    context: Context,
    names: impl IntoIterator<Item: AsRef<str>>,
    env: impl Fn(&str) -> Option<String>,
) -> Context {
    names
        .into_iter()
        .fold(context, |context, name| match env(name.as_ref()) {
            Some(value) => context.with_credential(name.as_ref(), &value),
            None => context,
        })
}
