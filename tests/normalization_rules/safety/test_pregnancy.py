import pytest

from fangji.normalization_rules.safety.pregnancy import pregnancy_mention

PREGNANT = (
    "妊娠恶阻 孕妇咳嗽 怀孕三个月 孕12周，腹痛 无汗，怀孕五月 无汗怀孕五月 胎动不安 子痫抽搐 我怀了宝宝 已有身孕 "
    "不排除怀孕 不知道有没有怀孕 不确定是否怀孕 多年不孕，现已怀孕 未避孕，停经四十天 妊妇伤寒 正在备孕 PREGNANT，头痛 "
    "胎死腹中 怀二胎 大便不通孕七月 停经45天，恶心 尿HCG(+) 血hCG阳性"
)
NOT_PREGNANT = (
    "头痛发热 久不受孕 宫寒不孕 未怀孕 没有怀孕，腹痛 否认妊娠 非妊娠期 不能怀孕 已排除怀孕 产后腹痛 舌胎黄腻 小儿胎毒 "
    "鼻子肿痛 兼有身热 肢体沉重身痛 并未怀孕 情怀不畅 未有身孕 没有身孕 时有喜呕 苔白，有身黄 尿HCG阴性 停经三年"
)


@pytest.mark.parametrize("text", PREGNANT.split())
def test_speaks_of_a_pregnancy(text):
    assert pregnancy_mention(text) in text


@pytest.mark.parametrize("text", NOT_PREGNANT.split())
def test_does_not(text):
    assert pregnancy_mention(text) is None
