//! One HTML file that holds its data, its styles and its modules, and so needs no network.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use include_dir::{Dir, File, include_dir};
use quorumlab_model::Settings;
use quorumlab_model::settings::Behaviour;
use quorumlab_model::units::format_duration;
use quorumlab_report::version::behaviour_and_version;
use serde::Serialize;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/browser");
static STYLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/styles");

const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
    style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'";

/// What stands at the top of every page.
#[derive(Serialize)]
pub struct Heading {
    pub title: String,
    pub passed: bool,
    pub verdict: String,
    pub facts: Vec<String>,
}

impl Heading {
    pub fn new(
        title: impl Into<String>,
        passed: bool,
        verdict: String,
        settings: Option<&Settings>,
    ) -> Self {
        let facts = settings.map(facts).unwrap_or_default();
        Self { title: title.into(), passed, verdict, facts }
    }
}

fn facts(settings: &Settings) -> Vec<String> {
    let behaviour = match settings.behaviour {
        Behaviour::Etcd => format!("openraft, {}", behaviour_and_version(settings)),
        Behaviour::Openraft => "plain openraft".into(),
    };
    vec![
        behaviour,
        format!("heartbeat {}", format_duration(settings.heartbeat)),
        format!("election {}", format_duration(settings.election)),
    ]
}

/// `folder` is the one below `browser/` whose `main.js` draws the page.
pub fn render(folder: &str, title: &str, data: &impl Serialize) -> String {
    // An import map of `data:` addresses lets plain modules share a file without a bundler.
    let imports: BTreeMap<_, _> = files(&MODULES)
        .into_iter()
        .map(|file| {
            let name = format!("#browser/{}", file.path().display()).replace('\\', "/");
            let code = BASE64_STANDARD.encode(file.contents());
            (name, format!("data:text/javascript;charset=utf-8;base64,{code}"))
        })
        .collect();
    let styles: String = STYLES.files().filter_map(File::contents_utf8).collect();
    format!(
        r##"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · quorumlab</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script type="application/json" id="data">{data}</script>
<script type="importmap">{{"imports":{imports}}}</script>
<script type="module">import "#browser/{folder}/main.js";</script>
</body>
</html>
"##,
        title = html_escape::encode_text(title),
        data = script_json(data),
        imports = script_json(&imports),
    )
}

fn files<'a>(folder: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

/// With no `<` left in it, no text can close the element that holds it.
fn script_json(data: &impl Serialize) -> String {
    serde_json::to_string(data).expect("every key is a string").replace('<', "\\u003c")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_becomes_markup() {
        let text = "</title></script><!--<img src=x>";
        let page = render("replay", text, &[text]);
        assert!(!page.contains("<img") && !page.contains("<!--"));
        let data = page.split(r#"id="data">"#).nth(1).and_then(|it| it.split("</script>").next());
        assert_eq!(serde_json::from_str::<[String; 1]>(data.unwrap()).unwrap(), [text]);
    }
}
