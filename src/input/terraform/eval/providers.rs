//! The AWS provider's configuration: where resources are deployed.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, Module};
use crate::iam::policy::Arn;
use crate::input::terraform::hcl::{Block, Form};
use crate::input::terraform::value::Value;
use crate::text::{Located, hole};

pub struct Provider {
    module: Rc<Module>,
    address: String,
    block: Arc<Block>,
}

impl Provider {
    /// The flags speak of the provider that has no alias.
    fn is_default(&self) -> bool {
        self.block.body.attribute("alias").is_none()
    }
}

impl Module {
    /// The block that configures the provider which this module knows as `name`.
    pub(super) fn provider(self: &Rc<Self>, name: &str) -> Option<Provider> {
        let key = format!("provider.{name}");
        let own = self.config.block(&key).filter(|block| {
            // An empty block only asks for the caller's provider.
            let configures = block.body.attributes.iter().any(|x| x.name != "alias");
            configures || !block.body.blocks.is_empty() || self.caller.is_none()
        });
        if let Some(block) = own {
            let address = self.address_of(&key);
            return Some(Provider { module: Rc::clone(self), address, block: Arc::clone(block) });
        }
        let caller = self.caller.as_ref()?;
        let passed = match caller.block.body.expr("providers").map(|expr| &expr.form) {
            Some(Form::Object(entries)) => entries
                .iter()
                .find(|(inner, _)| inner.keyword().as_deref() == Some(name))
                .and_then(|(_, outer)| outer.keyword()),
            _ => None,
        };
        caller.module.provider(passed.as_deref().unwrap_or(name))
    }
}

impl Evaluator<'_> {
    fn provider_argument(&mut self, provider: &Provider, name: &str) -> Value {
        let Provider { module, address, block } = provider;
        self.remember(format!("{address}.{name}"), &block.header, |this| {
            let scope = LexicalScope::of(module);
            match block.body.expr(name) {
                // OpenTofu can repeat a provider, and which of them a resource uses is not followed.
                _ if block.body.attribute("for_each").is_some() => {
                    Ok(Value::text(&hole::new(hole::Kind::Name, address), &block.header))
                }
                Some(expr) => this.evaluate(expr, &scope),
                None => {
                    let blocks = this.nested_blocks(&block.body, name, &scope)?;
                    Ok(blocks.into_iter().next_back().unwrap_or_else(|| Value::null(&block.header)))
                }
            }
        })
    }

    /// A field of one of the provider's nested blocks.
    pub(super) fn provider_setting(
        &mut self,
        provider: &Provider,
        block: &str,
        name: &str,
    ) -> Value {
        self.provider_argument(provider, block).field(name)
    }

    pub(super) fn provider_region(&mut self, provider: Option<&Provider>) -> String {
        let provider = provider.filter(|x| !x.is_default() || self.options.region.is_none());
        let region = provider.and_then(|x| self.provider_argument(x, "region").setting());
        region.unwrap_or_else(|| self.options.region())
    }

    pub(super) fn provider_account(&mut self, provider: Option<&Provider>) -> String {
        let provider = provider.filter(|x| !x.is_default() || self.options.account.is_none());
        let Some(provider) = provider else {
            let assumed = self.assumed_account().map(|account| account.value);
            return self.options.account.clone().or(assumed).unwrap_or_else(hole::account);
        };
        if let Some(account) = self.stated_account(provider) {
            return account.value;
        }
        let body = &provider.block.body;
        let default = provider.module.provider("aws");
        let same_profile = body.expr("profile").map(|profile| profile.span.text())
            == default.as_ref().and_then(|x| x.block.body.expr("profile")).map(|x| x.span.text());
        // The default provider's role may be chosen by who this one is.
        let mut roles = default.iter().flat_map(|x| x.block.body.blocks_of("assume_role"));
        let is_origin = roles.any(|role| role.span.text().contains("aws_caller_identity"));
        let elsewhere =
            body.blocks_of("assume_role").next().is_some() || !same_profile || is_origin;
        if elsewhere && !provider.is_default() {
            return self
                .options
                .hole(hole::Kind::Account, &format!("{}.account", provider.address));
        }
        self.provider_account(default.as_ref().filter(|_| !provider.is_default()))
    }

    fn assumed_account(&self) -> Option<Located<String>> {
        self.wrapper.as_ref()?.account.clone()
    }

    fn stated_account(&mut self, provider: &Provider) -> Option<Located<String>> {
        let role = self.provider_setting(provider, "assume_role", "role_arn").located();
        let of_role = role.and_then(|role| {
            let account = Arn::parse(&role.value)?.account.to_owned();
            Some(Located { value: account, span: role.span })
        });
        of_role.or_else(|| {
            match self.provider_argument(provider, "allowed_account_ids").exact_items() {
                Ok([only]) => only.located(),
                _ => None,
            }
        })
    }

    /// The region and the account that the root's own provider states.
    pub fn stated_place(&mut self) -> [Option<Located<String>>; 2] {
        let Some(provider) = self.modules.first().and_then(|root| root.provider("aws")) else {
            return [None, self.assumed_account()];
        };
        let account = self.stated_account(&provider).or_else(|| self.assumed_account());
        [self.provider_argument(&provider, "region").located(), account]
    }
}
