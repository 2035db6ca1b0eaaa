"""Starter cases from written adjustment rules. They are no clinical data, and show only that a network learns."""

import random
from collections.abc import Callable, Mapping
from statistics import NormalDist

from fangji.companions.hypertension.cases import Case
from fangji.companions.hypertension.terms import Knowledge, State

CASES_PER_STATE = 200
NOISE_GRAMS = 0.25
_GRADES = (0.0, 0.0, 0.25, 0.5, 0.75, 1.0)

Rule = Callable[[Mapping[str, float]], float]


def _above(severity: float, start: float) -> float:
    """Nothing up to `start`, then rising to 1."""
    return max(severity - start, 0) / (1 - start)


# Grams of a treating herb; whether an additional one is given.
RULES: dict[str, dict[str, Rule]] = {
    "肝阳上亢": {
        "天麻": lambda s: 4 + 6 * s["头晕"] ** 2,
        "钩藤": lambda s: 6 + 3 * s["头晕"] + 3 * s["头胀痛"],
        "石决明": lambda s: 11 + 9 * s["头晕"] * s["面红"],
        "栀子": lambda s: 6 + 4 * max(s["急躁易怒"], s["面红"]),
        "黄芩": lambda s: 4 + 6 * s["面红"] * s["急躁易怒"],
        "川牛膝": lambda s: 6 + 3 * s["头胀痛"] + s["脉弦"],
        "首乌藤": lambda s: 9 + 6 * _above(s["失眠"], 0.25),
        "夏枯草": lambda s: s["头胀痛"] >= 0.5,
        "珍珠母": lambda s: s["失眠"] >= 0.75,
    },
    "肝火上炎": {
        "龙胆": lambda s: 3 + 2 * s["口苦"] + s["目赤"],
        "黄芩": lambda s: 4 + 6 * s["口苦"] * s["舌红苔黄"],
        "栀子": lambda s: 6 + 4 * s["急躁易怒"] ** 2,
        "泽泻": lambda s: 6 + 4 * s["尿黄"],
        "车前子": lambda s: 9 + 6 * s["尿黄"] * s["目赤"],
        "柴胡": lambda s: 3 + 6 * s["胁痛"] ** 0.5,
        "生地黄": lambda s: 10 + 5 * max(s["便秘"], s["目赤"]),
        "大黄": lambda s: s["便秘"] >= 0.75,
        "菊花": lambda s: s["目赤"] >= 0.5,
    },
    "痰湿壅盛": {
        "半夏": lambda s: 4 + 5 * max(s["恶心"], s["痰多"]),
        "天麻": lambda s: 4 + 6 * s["头晕"] * s["头重如裹"],
        "白术": lambda s: 6 + 4 * s["食少"] + 2 * s["苔白腻"],
        "茯苓": lambda s: 10 + 5 * s["头重如裹"] ** 2,
        "橘红": lambda s: 3 + 4 * s["胸闷"] + 3 * _above(s["痰多"], 0.5),
        "砂仁": lambda s: s["食少"] >= 0.5,
        "石菖蒲": lambda s: s["头重如裹"] + s["胸闷"] >= 1.25,
    },
    "瘀血阻络": {
        "桃仁": lambda s: 5 + 3 * s["头刺痛"] + 2 * s["舌紫暗"],
        "红花": lambda s: 4 + 6 * s["唇暗"] * s["舌紫暗"],
        "川芎": lambda s: 3 + 7 * s["头刺痛"] ** 2,
        "赤芍": lambda s: 6 + 6 * min(s["胸痛"], s["唇暗"]),
        "当归": lambda s: 7 + 3 * s["肢麻"] + 2 * s["失眠"],
        "牛膝": lambda s: 7 + 5 * s["肢麻"] ** 0.5,
        "枳壳": lambda s: 4 + 5 * _above(s["胸痛"], 0.25),
        "丹参": lambda s: s["心悸"] >= 0.5,
        "地龙": lambda s: s["肢麻"] >= 0.75,
    },
    "肝肾阴虚": {
        "枸杞子": lambda s: 6 + 4 * s["目涩"] + 2 * s["腰膝酸软"],
        "菊花": lambda s: 5 + 5 * s["目涩"] ** 2,
        "熟地黄": lambda s: 9 + 6 * max(s["腰膝酸软"], s["耳鸣"]),
        "山茱萸": lambda s: 7 + 5 * _above(s["盗汗"], 0.25),
        "牡丹皮": lambda s: 6 + 6 * s["五心烦热"] * s["舌红少苔"],
        "知母": lambda s: s["五心烦热"] + s["盗汗"] >= 1.25,
        "麦冬": lambda s: s["口干"] >= 0.5,
    },
    "阴阳两虚": {
        "附子": lambda s: 3 + 4 * s["畏寒肢冷"] * s["脉沉细"],
        "桂枝": lambda s: 3 + 4 * s["畏寒肢冷"] ** 2,
        "熟地黄": lambda s: 9 + 4 * s["腰膝酸软"] + 2 * s["耳鸣"],
        "山茱萸": lambda s: 6 + 6 * s["夜尿多"] ** 0.5,
        "茯苓": lambda s: 10 + 5 * s["下肢浮肿"] * s["乏力"],
        "泽泻": lambda s: 6 + 4 * _above(s["下肢浮肿"], 0.25),
        "黄芪": lambda s: s["乏力"] >= 0.5,
        "益智": lambda s: s["夜尿多"] >= 0.75,
    },
}


def synthetic_cases(starter: Knowledge, count: int = CASES_PER_STATE, seed: int = 0) -> list[Case]:
    """`count` cases for each state of the built-in knowledge base."""
    cases: list[Case] = []
    for name in RULES:
        draw = random.Random(f"{name} {seed}")
        cases += [_case(starter, starter.states[name], draw, row) for row in range(1, count + 1)]
    return cases


def _case(starter: Knowledge, state: State, draw: random.Random, row: int) -> Case:
    # Only random() gives the same numbers in every release of Python.
    scales = {name: _GRADES if starter.symptoms[name].graded else (0.0, 1.0) for name in state.inputs}
    severities = {name: scale[int(draw.random() * len(scale))] for name, scale in scales.items()}
    grams = {}
    for herb in state.herbs:
        if herb.role == "catalyzing":
            grams[herb.herb] = herb.grams
        elif ruled := RULES[state.name][herb.herb](severities):
            exact = herb.grams if herb.role == "additional" else ruled
            grams[herb.herb] = round(2 * NormalDist(exact, NOISE_GRAMS).inv_cdf(draw.random())) / 2
    return Case("synthetic", row, state.name, {name: value for name, value in severities.items() if value}, grams)
