//! What a user wrote never steers the terminal.

use crate::common::{Run, Scratch, iamcheck};

const HOSTILE: [char; 7] = ['\u{1b}', '\u{7}', '\r', '\u{9b}', '\u{61c}', '\u{200f}', '\u{202e}'];

#[track_caller]
fn is_harmless(run: &Run) {
    assert!(!run.screen().contains(HOSTILE), "{:?}", run.screen());
}

#[test]
fn source_lines_and_messages_are_harmless_in_every_format() {
    let text: String = HOSTILE.iter().filter(|it| !it.is_ascii()).collect();
    let policy = format!(
        r#"{{"Statement": {{"Sid": "{text}", "Effect": "Allow", "Action": "s3:GetObjec{text}", "Resource": "*"}}}}"#
    );
    let project = Scratch::with(&[("policy.json", &policy)]);
    for format in ["text", "json", "markdown", "sarif", "github"] {
        is_harmless(project.run(&["check", "--format", format]).says("s3:GetObjec"));
    }
}

#[test]
fn arguments_are_harmless_when_they_are_quoted() {
    let text = String::from_iter(HOSTILE);
    is_harmless(iamcheck(&[&format!("--a{text}")]).exits(2).says("unexpected argument"));
    is_harmless(iamcheck(&["check", "--format", &text]).exits(2).says("invalid value"));
    let project = Scratch::with(&[]);
    is_harmless(
        project.run(&["check", "--write-baseline", "--baseline", "a\u{9b}\r"]).says("wrote"),
    );
}

#[test]
fn help_obeys_the_colour_flag() {
    iamcheck(&["--color", "always", "--help"]).exits(0).says("\u{1b}[");
    iamcheck(&["check", "--color=never", "--help"]).exits(0).never_says("\u{1b}[");
}

#[test]
fn a_piped_patch_keeps_the_bytes_of_its_context() {
    let line = "# \u{1b}[1m\n";
    let policy = format!(
        "cat > p.json <<'EOF'\n{{\"Statement\": {{\"Effect\": \"Allow\", \"Action\": \"s3:GetObjct\", \"Resource\": \"*\"}}}}\nEOF\n{line}"
    );
    Scratch::with(&[("setup.sh", &policy)]).run(&["fix"]).says("+{\"Statement\"").says(line);
}
