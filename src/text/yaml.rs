//! YAML, with spans, local tags, aliases and merge keys. The only file that knows the parser crate.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, ScalarStyle, ScanError, Tag};

use super::{Entry, Error, MappedText, Node, SourceFile, Span, Value, hole, limits};

/// Parses every document of a file. Empty documents are left out.
pub fn parse(file: &Arc<SourceFile>) -> Result<Vec<Node>, Error> {
    Builder::new(file.text(), &|range| Span::new(file, range)).documents()
}

/// Parses YAML that was assembled from a template, with spans that point into the template.
pub fn parse_mapped(mapped: &MappedText) -> Result<Vec<Node>, Error> {
    Builder::new(mapped.text(), &|range| mapped.span(range)).documents()
}

/// Gives bare scalars and keys the meaning that another reader of YAML has for them, where it has one.
pub fn retype(node: &mut Node, meaning: &dyn Fn(&str) -> Option<Value>) {
    let of_bare = |text: &str, span: &Span| {
        let before = span.file().text().get(..span.range().start).unwrap_or_default();
        let is_bare = text == span.text() && !before.trim_end().ends_with("!!str");
        if is_bare { meaning(text) } else { None }
    };
    match &mut node.value {
        Value::String(text) => {
            if let Some(value) = of_bare(text, &node.span) {
                node.value = value;
            }
        }
        Value::List(items) => items.iter_mut().for_each(|item| retype(item, meaning)),
        Value::Map(entries) => {
            for entry in entries {
                let key = of_bare(&entry.key, &entry.key_span);
                if let Some(text) =
                    key.map(|key| Node::new(key, &entry.key_span)).as_ref().and_then(Node::text)
                {
                    text.clone_into(&mut entry.key);
                }
                retype(&mut entry.value, meaning);
            }
        }
        // A scalar with a tag of its own is text.
        Value::Tagged(_, inner) if inner.text().is_none() => retype(inner, meaning),
        _ => {}
    }
}

/// The words that YAML 1.1 takes for booleans, but for `y` and `n`, on which its readers differ.
pub fn old_boolean(text: &str) -> Option<Value> {
    match text {
        "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(Value::Bool(true))
        }
        "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Value::Bool(false))
        }
        _ => None,
    }
}

/// What copying a value costs.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A list or map that is still being read.
struct Frame {
    is_map: bool,
    start: usize,
    end: usize,
    anchor: usize,
    tag: Option<(Box<str>, usize)>,
    children: Vec<Node>,
    size: Size,
}

struct Builder<'a> {
    text: &'a str,
    span: &'a dyn Fn(Range<usize>) -> Span,
    open: Vec<Frame>,
    anchors: HashMap<usize, (Node, Size)>,
    copied: Size,
    documents: Vec<Node>,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, span: &'a dyn Fn(Range<usize>) -> Span) -> Self {
        let (open, documents) = (Vec::new(), Vec::new());
        Self { text, span, open, anchors: HashMap::new(), copied: Size::default(), documents }
    }

    fn documents(mut self) -> Result<Vec<Node>, Error> {
        let mut options = Options::default();
        options.set_emit_comments(false);
        for event in Parser::new_from_str_with_options(self.text, options) {
            let (event, place) = event.map_err(|error| self.syntax_error(&error))?;
            let range = place.byte_range().unwrap_or_default();
            let tag_start = place.tag_start().and_then(|mark| mark.byte_offset());
            let local = |tag: Option<&Tag>| {
                let tag = tag.filter(|tag| tag.handle() == "!" && !tag.suffix().is_empty())?;
                Some((hole::scrub(tag.suffix()).into(), tag_start.unwrap_or(range.start)))
            };
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let size = Size { nodes: 1, bytes: value.len(), depth: 0 };
                    let typed = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                    let value = match style {
                        _ if typed => plain(&value),
                        ScalarStyle::DoubleQuoted { .. } => {
                            let source = self.text.get(range.clone()).unwrap_or_default();
                            Value::String(hole::scrub_escaped(value.into_owned(), source))
                        }
                        _ => Value::String(value.into_owned()),
                    };
                    self.finish(value, range.clone(), local(tag.as_deref()), anchor_id, size)?;
                }
                Event::SequenceStart { anchor_id, tag, .. } => {
                    self.start(false, &range, anchor_id, local(tag.as_deref()))?;
                }
                Event::MappingStart { anchor_id, tag, .. } => {
                    self.start(true, &range, anchor_id, local(tag.as_deref()))?;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(range)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, range)?,
                _ => {}
            }
        }
        Ok(self.documents)
    }

    fn start(
        &mut self,
        is_map: bool,
        range: &Range<usize>,
        anchor: usize,
        tag: Option<(Box<str>, usize)>,
    ) -> Result<(), Error> {
        self.check_depth(1, range)?;
        // A list that is not indented from its key is reported from after its first dash.
        let before = self.text.get(..range.start).unwrap_or_default().trim_end();
        let is_marked = self.text.get(range.start..).is_some_and(|it| it.starts_with(['-', '[']));
        let dash = before.strip_suffix('-').filter(|_| !is_map && !is_marked).map(str::len);
        let (start, children) = (dash.unwrap_or(range.start), Vec::new());
        let size = Size { nodes: 1, bytes: 0, depth: 1 };
        self.open.push(Frame { is_map, start, end: start, anchor, tag, children, size });
        Ok(())
    }

    fn close(&mut self, range: Range<usize>) -> Result<(), Error> {
        let Some(frame) = self.open.pop() else { return Ok(()) };
        // A block ends at its last value; its end event stands at whatever comes next.
        let bracket = self.text.get(range.clone()).is_some_and(|text| text.starts_with([']', '}']));
        let end = if bracket { range.start + 1 } else { frame.end };
        let value = if frame.is_map { map(frame.children)? } else { Value::List(frame.children) };
        self.finish(value, frame.start..end, frame.tag, frame.anchor, frame.size)
    }

    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), Error> {
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            return Err(self.error(&range, "this alias refers to a value that contains it"));
        };
        self.check_depth(size.depth, &range)?;
        self.charge(size, &range)?;
        if let Some((node, _)) = self.anchors.get(&anchor) {
            self.attach(node.clone(), range.end, size);
        }
        Ok(())
    }

    fn finish(
        &mut self,
        value: Value,
        range: Range<usize>,
        tag: Option<(Box<str>, usize)>,
        anchor: usize,
        size: Size,
    ) -> Result<(), Error> {
        let mut node = Node { value, span: (self.span)(range.clone()) };
        if let Some((tag, start)) = tag {
            node = Node {
                value: Value::Tagged(tag, Box::new(node)),
                span: (self.span)(start..range.end),
            };
        }
        if anchor != 0 {
            self.charge(size, &range)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.attach(node, range.end, size);
        Ok(())
    }

    fn attach(&mut self, node: Node, end: usize, size: Size) {
        match self.open.last_mut() {
            Some(parent) => {
                parent.children.push(node);
                parent.end = parent.end.max(end);
                parent.size.nodes += size.nodes;
                parent.size.bytes += size.bytes;
                parent.size.depth = parent.size.depth.max(size.depth + 1);
            }
            None if matches!(node.value, Value::Null) => {}
            None => self.documents.push(node),
        }
    }

    fn charge(&mut self, size: Size, range: &Range<usize>) -> Result<(), Error> {
        self.copied.nodes += size.nodes;
        self.copied.bytes += size.bytes;
        if self.copied.nodes <= limits::ALIAS_NODES && self.copied.bytes <= limits::ALIAS_BYTES {
            return Ok(());
        }
        let (nodes, megabytes) = (limits::ALIAS_NODES, limits::ALIAS_BYTES / (1024 * 1024));
        let message = format!("aliases expand past the limit of {nodes} values or {megabytes} MB");
        Err(Error { code: limits::CODE, ..self.error(range, message) })
    }

    fn check_depth(&self, added: usize, range: &Range<usize>) -> Result<(), Error> {
        if self.open.len() + added <= limits::NESTING {
            return Ok(());
        }
        let message = format!("nesting is deeper than the limit of {} levels", limits::NESTING);
        Err(Error { code: limits::CODE, ..self.error(range, message) })
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let offset = error.marker().byte_offset().unwrap_or(0);
        let (before, rest) = self.text.split_at_checked(offset).unwrap_or_default();
        // The parser takes a no-break space for text, and stumbles only on the next line.
        let nearby: usize = before.rsplit('\n').take(2).map(|line| line.len() + 1).sum();
        let space = before.rfind('\u{a0}').filter(|at| at + nearby >= offset);
        if let Some(at) = space {
            return self
                .error(&(at..at + 2), "invalid YAML: this is a no-break space, U+00A0")
                .with_help("text pasted from a web page often brings such characters; retype it");
        }
        let range = offset..offset + rest.chars().next().map_or(0, char::len_utf8);
        let help = rest
            .starts_with('*')
            .then(|| "a bare `*` starts a YAML alias; write \"*\" in quotes".to_owned());
        self.error(&range, format!("invalid YAML: {}", error.info())).suggest(help)
    }

    fn error(&self, range: &Range<usize>, message: impl Into<String>) -> Error {
        Error::new("syntax", message).at(&(self.span)(range.clone()))
    }
}

/// The type of an unquoted scalar. Dates and the like stay text.
fn plain(text: &str) -> Value {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(digits) => {
            Value::Number(text.to_owned())
        }
        _ => Value::String(text.to_owned()),
    }
}

/// Pairs keys with values. A map's own keys win over those that `<<` merges in.
fn map(children: Vec<Node>) -> Result<Value, Error> {
    let (mut entries, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let name = match &key.value {
            Value::Null => key.span.text(),
            _ => key.text().ok_or_else(|| {
                Error::new("syntax", format!("a key must be plain text, not {}", key.describe()))
                    .at(&key.span)
            })?,
        };
        if key.span.text() == "<<" {
            merged.extend(value.items().iter().flat_map(Node::entries).cloned());
        } else {
            entries.push(Entry { key: name.to_owned(), key_span: key.span.clone(), value });
        }
    }
    if !merged.is_empty() {
        let mut seen: HashSet<String> = entries.iter().map(|entry| entry.key.clone()).collect();
        entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
    }
    Ok(Value::Map(entries))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Node>, Error> {
        parse(&SourceFile::in_memory("t.yaml", text))
    }

    #[test]
    fn tags_merges_and_spans() {
        let text =
            "a: &x {v: 2012-10-17, n: 012}\nb:\n  <<: *x\n  n: !Sub é\nc:\n  - 1\n  - 2\n\nd: 1";
        let root = &read(text).unwrap()[0];
        assert_eq!(root.get("b").unwrap().to_json().to_string(), r#"{"n":"é","v":"2012-10-17"}"#);
        assert_eq!(root.dig(&["a", "n"]).unwrap().text(), Some("012"));
        assert_eq!(root.dig(&["b", "n"]).unwrap().span.text(), "!Sub é");
        assert_eq!(root.get("a").unwrap().span.text(), "{v: 2012-10-17, n: 012}");
        assert_eq!(root.get("c").unwrap().span.text(), "- 1\n  - 2");
    }

    #[test]
    fn alias_tricks_are_refused() {
        assert!(read("&x [*x]").unwrap_err().message.contains("contains it"));
        let level =
            |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(10));
        let bomb = format!("a0: &a0 x\n{}", (0..9).map(level).collect::<String>());
        assert!(read(&bomb).unwrap_err().message.contains("aliases expand past"));
        assert!(read("Action: *\n").unwrap_err().help.unwrap().contains("in quotes"));
    }
}
