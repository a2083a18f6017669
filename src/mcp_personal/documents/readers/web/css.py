"""The few CSS settings that change what a text says, such as `vertical-align: super`.

Programs that export HTML and EPUB set these in classes. Only a selector that is one tag, one
class or both is followed.
"""

import re
from dataclasses import dataclass, field

from mcp_personal.core.text_runs import Lowered, Raised, Struck
from mcp_personal.documents.readers.package import XmlElement

CSS_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|$)|<!--|-->")
CSS_SETTING = re.compile(
    r"(?i)(?<![\w-])(vertical-align|text-decoration|font-family|font|list-style)(?:-line|-type)?"
    r"\s*:\s*([^;!]*)"
)
CSS_SELECTOR = re.compile(r"\w*(\.[\w-]+)?")
CSS_LIST_STYLES = {
    "1": "decimal",
    "a": "lowerAlpha",
    "A": "upperAlpha",
    "i": "lowerRoman",
    "I": "upperRoman",
    "decimal": "decimal",
    "decimal-leading-zero": "decimalZero",
    "lower-alpha": "lowerAlpha",
    "lower-latin": "lowerAlpha",
    "lower-roman": "lowerRoman",
    "upper-alpha": "upperAlpha",
    "upper-latin": "upperAlpha",
    "upper-roman": "upperRoman",
    "lower-greek": "lowerGreek",
    "hebrew": "hebrew1",
    "thai": "thaiNumbers",
    "arabic-indic": "arabicIndic",
    "persian": "persian",
    "devanagari": "hindiNumbers",
    "hiragana": "hiragana",
    "hiragana-iroha": "hiraganaIroha",
    "katakana": "aiueo",
    "katakana-iroha": "iroha",
    "hangul": "ganada",
    "cjk-decimal": "ideographDigital",
    "cjk-ideographic": "chineseCounting",
    "cjk-heavenly-stem": "ideographTraditional",
    "cjk-earthly-branch": "ideographZodiac",
    "japanese-informal": "japaneseCounting",
    "japanese-formal": "japaneseLegal",
    "simp-chinese-informal": "chineseCounting",
    "simp-chinese-formal": "chineseLegalSimplified",
    "trad-chinese-informal": "chineseCounting",
    "trad-chinese-formal": "ideographLegalTraditional",
    **dict.fromkeys(("disc", "circle", "square", "none"), "bullet"),
}
RUN_KINDS_BY_TAG: dict[str, type[str]] = {
    "sup": Raised,
    "sub": Lowered,
    **dict.fromkeys(("del", "s", "strike"), Struck),
}
SCRIPTS_BY_CSS: dict[str, type[str]] = {"super": Raised, "sub": Lowered}

CssSettings = dict[str, str]


def css_settings(declarations: str) -> CssSettings:
    return {
        name.lower(): value.strip().lower() for name, value in CSS_SETTING.findall(declarations)
    }


@dataclass
class StyleSheet:
    rules: dict[str, CssSettings] = field(default_factory=dict)  # By selector.

    def add(self, source: str) -> None:
        for rule in CSS_COMMENT.sub("", source).split("}"):
            selectors, _, declarations = rule.rpartition("{")
            if settings := css_settings(declarations):
                for selector in map(str.strip, re.split("[{;]", selectors)[-1].split(",")):
                    if CSS_SELECTOR.fullmatch(selector):
                        self.rules.setdefault(selector, {}).update(settings)

    def settings_of(self, element: XmlElement) -> CssSettings:
        settings: CssSettings = {}
        if rules := self.rules:
            settings |= rules.get(element.tag, ())
            for name in element.get("class", "").split():
                settings |= rules.get(f".{name}", ())
                settings |= rules.get(f"{element.tag}.{name}", ())
        if own := element.get("style"):
            settings |= css_settings(own)
        return settings


def html_run_kind(tag: str, settings: CssSettings) -> type[str]:
    if tag in RUN_KINDS_BY_TAG:
        return RUN_KINDS_BY_TAG[tag]
    if "line-through" in settings.get("text-decoration", ""):
        return Struck
    return SCRIPTS_BY_CSS.get(settings.get("vertical-align", ""), str)


def html_list_style(element: XmlElement, settings: CssSettings, inherited: str) -> str:
    """The numbering format of a list or of one item."""
    names = [*settings.get("list-style", "").split(), element.get("type")]
    return next((CSS_LIST_STYLES[name] for name in names if name in CSS_LIST_STYLES), inherited)
