//! `aws_iam_policy_document`: how the provider merges source, own and override statements.

use std::collections::HashMap;

use super::{Resource, remodel, statement};
use crate::iam::policy::{Truth, same_text};
use crate::input::terraform::value::{Evaluated, Map, Stop, Value, text};
use crate::text::{Error, MaybeGap, Span, hole};

/// The code of what the provider refuses in a document.
const REFUSED: &str = "terraform-policy-document";
const ARGUMENTS: &str = "statement version policy_id source_policy_documents override_policy_documents \
    source_json override_json count for_each depends_on provider lifecycle";
const DEFAULT_VERSION: &str = "2012-10-17";

/// The document as JSON text that keeps its tree. The provider lays the text out differently.
pub fn render(source: &mut dyn Resource) -> Evaluated {
    let span = source.header().span.clone();
    for (name, span) in source.written_arguments() {
        statement::check_name(&name, &span, "aws_iam_policy_document", ARGUMENTS)
            .map_err(refused)?;
    }
    let mut document = Document::default();
    for name in ["source_json", "source_policy_documents"] {
        for text in source.argument(name).listed() {
            document.append(Document::parse(&text)?)?;
        }
    }
    let (blocks, version) = (source.argument("statement"), source.argument("version").non_null());
    let mut own = Document {
        version: Some(version.unwrap_or_else(|| Value::text(DEFAULT_VERSION, &span))),
        id: source.argument("policy_id").non_null(),
        ..Document::default()
    };
    for block in blocks.listed() {
        statement::check_names(&block).map_err(refused)?;
        own.push(statement::render(&block), "one document")?;
    }
    document.overlay(own);
    for name in ["override_policy_documents", "override_json"] {
        for text in source.argument(name).listed() {
            document.overlay(Document::parse(&text)?);
        }
    }
    Ok(document.into_value(&span, &blocks.span).to_json(&span))
}

#[derive(Default)]
struct Document {
    version: Option<Value>,
    id: Option<Value>,
    statements: Vec<Value>,
    /// The position of the statement that surely has each Sid.
    sids: HashMap<String, usize>,
    /// Has no entries until the end, but gathers what was lost.
    whole: Map,
}

impl Document {
    /// Reads JSON text into the provider's model.
    fn parse(text: &Value) -> Evaluated<Self> {
        let tree = match text.json_tree() {
            _ if text.as_str() == Some("") => return Ok(Self::default()),
            Ok(tree) if tree.as_map().is_some() || tree.gap().is_some() => tree,
            Ok(tree) => {
                return Err(refusal("a document to merge must be a JSON object", &tree.span));
            }
            Err(Stop::Unknown(gap)) => Value::derived("document", [text], &gap, &text.span),
            Err(Stop::Error(error)) => return Err(refused(error)),
        };
        let field = |name: &str| {
            let mut entries = tree.as_map().into_iter().flat_map(Map::iter);
            let entry = entries.find(|(key, _)| key.eq_ignore_ascii_case(name));
            entry.and_then(|(_, entry)| entry.value.clone().non_null())
        };
        let statements = if tree.gap().is_some() { Some(tree.clone()) } else { field("Statement") };
        let statements = statements.iter().flat_map(Value::listed);
        let statements = statements.map(|x| remodel::statement(&x).doubted(&text.doubt)).collect();
        let mut document =
            Self { version: field("Version"), id: field("Id"), statements, ..Self::default() };
        tree.as_map().into_iter().for_each(|map| document.whole.keep_traps_of(map));
        Ok(document)
    }

    /// Adds a statement whose Sid must be new in `place`.
    fn push(&mut self, statement: Value, place: &str) -> Evaluated<()> {
        let sid = statement.field("Sid");
        if let Some(name) = sid.setting().filter(|_| statement.doubt.is_none())
            && self.sids.insert(name.clone(), self.statements.len()).is_some()
        {
            return Err(refusal(&format!("the Sid `{name}` appears twice in {place}"), &sid.span));
        }
        self.statements.push(statement);
        Ok(())
    }

    fn append(&mut self, mut other: Self) -> Evaluated<()> {
        self.adopt_heading(&mut other);
        other.statements.into_iter().try_for_each(|x| self.push(x, "the source documents"))
    }

    /// Adds statements, each in the place of an earlier one with the same Sid.
    fn overlay(&mut self, mut other: Self) {
        self.adopt_heading(&mut other);
        let (earlier, holes) =
            (self.statements.len(), self.sids.keys().any(|sid| hole::any_in(sid)));
        for statement in other.statements {
            let Some(sid) = statement.field("Sid").setting() else {
                self.statements.push(statement);
                continue;
            };
            if statement.doubt.is_none() {
                let position = *self.sids.entry(sid.clone()).or_insert(self.statements.len());
                if let Some(replaced) = self.statements.get_mut(position) {
                    *replaced = statement;
                    continue;
                }
            }
            if holes || statement.doubt.is_some() || hole::any_in(&sid) {
                for older in self.statements.iter_mut().take(earlier).filter(|x| x.doubt.is_none())
                {
                    older.doubt = may_replace(&statement, &sid, older);
                }
            }
            self.statements.push(statement);
        }
    }

    fn adopt_heading(&mut self, other: &mut Self) {
        let version = |document: &Self| document.version.as_ref().and_then(Value::setting);
        if version(other) > version(self) {
            self.version = other.version.take();
        }
        self.id = other.id.take().filter(|id| id.setting().is_some()).or(self.id.take());
        self.whole.keep_traps_of(&other.whole);
    }

    fn into_value(self, span: &Span, statements_span: &Span) -> Value {
        let Self { version, id, statements, mut whole, .. } = self;
        let statements =
            (!statements.is_empty()).then(|| Value::tuple(statements, statements_span));
        for (key, value) in [("Version", version), ("Id", id), ("Statement", statements)] {
            value.into_iter().for_each(|value| whole.insert(key, span, value));
        }
        Value::map(whole, span)
    }
}

fn refused(error: Error) -> Stop {
    Error { code: REFUSED, ..error }.into()
}

fn refusal(message: &str, span: &Span) -> Stop {
    Error::new(REFUSED, message).at(span).into()
}

/// Why `older` may be replaced by `statement`, if it may.
fn may_replace(statement: &Value, sid: &str, older: &Value) -> MaybeGap {
    let other = older.field("Sid").setting()?;
    let by_holes = || text::gap(&[sid, &other].concat(), &older.span);
    (same_text(sid, &other) != Truth::No).then(|| statement.doubt.clone().unwrap_or_else(by_holes))
}
