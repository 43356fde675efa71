//! What each text field of a request may hold.

use super::Expect;
use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::text::{Error, hole, words};

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new("invalid-request", message)
}

pub fn caller(text: String) -> Result<Caller, Error> {
    Caller::parse(&text).ok_or_else(|| {
        invalid(format!("`{text}` is not a principal")).with_help(
            "give the ARN of a user, role, session, federated user, root user or identity \
             provider, a service's name, or `anonymous`",
        )
    })
}

pub fn set_creator(caller: Option<&mut Caller>, user: &str) -> Result<(), Error> {
    let federated = caller.filter(|caller| caller.kind == CallerKind::FederatedUser);
    let federated =
        federated.ok_or_else(|| invalid("`federated_by` needs a federated user as `principal`"))?;
    let creator = Caller::parse(user).filter(|creator| creator.kind == CallerKind::User);
    let creator = creator.ok_or_else(|| invalid(format!("`{user}` is not the ARN of a user")))?;
    federated.creator = Some(creator.arn);
    Ok(())
}

pub fn action(text: String) -> Result<String, Error> {
    let is_name = |part: &str| {
        !part.is_empty() && !part.bytes().any(|byte| matches!(byte, b':' | b'*' | b'?' | b' '))
    };
    if text.split_once(':').is_some_and(|(service, name)| is_name(service) && is_name(name)) {
        return Ok(text);
    }
    Err(invalid(format!("`{text}` is not one action"))
        .with_help("write `service:Action`, with no wildcard"))
}

pub fn resource(text: String) -> Result<String, Error> {
    if text == "*" || Arn::parse(&text).is_some() || hole::any_in(&text) {
        return Ok(text);
    }
    Err(invalid(format!("`{text}` is not an ARN"))
        .with_help("write `arn:partition:service:region:account:resource`, or `*`"))
}

pub fn account(text: String) -> Result<String, Error> {
    if is_account_id(&text) || hole::any_in(&text) {
        return Ok(text);
    }
    Err(invalid(format!("`{text}` is not an account id")).with_help("an account id is 12 digits"))
}

pub fn expect(text: String) -> Result<Expect, Error> {
    Expect::ALL.into_iter().find(|expect| expect.name() == text).ok_or_else(|| {
        invalid(format!("`{text}` cannot be expected"))
            .with_help(words::suggest_or_list(&text, &Expect::ALL.map(Expect::name)))
    })
}
