"""The words of a composition that name no drug: preparation, instructions and joining words."""

import re

_VERBS = (
    "炒炙焙炮煨煅烧熬煮蒸浸泡渍洗淘拌制切锉挫剉捣杵研碾磨镑擘劈破碎飞淬晒曝烘燂煎烊溶"
    "熔化冲包刮削剥筛罗淋炼炸酿醒润漂腌醃裹涂染烙煿捶槌搥打敲绞汗熁爁㕮咀"
)
_MEDIA = (
    "(?:[好温热冷陈黄白米无灰]{0,2}[酒醋]|生?姜(?:自然)?汁?|青?盐|[白生炼]?蜜|麦?麸|[陈东]?壁?黄?土|面|酥|[麻香清]?油|童子?小?便|小便"
    "|[粳糯]?米泔?|泔|[沸温热滚]?汤|[新清井河温冷浆]?水|[人牛]?乳汁?|蛤粉|[慢猛炭文武]?火|砂|沙|[湿隔]?纸|瓦上|新瓦上?|布|[生夹]?绢袋?|[新薄]?绵|帛|纱布|[银石瓷铜砂]{1,2}[器锅]内?|饭上|柳甑|甑|灰)[水汁汤]?中?"
)
_MANNER = (
    "微略细粗薄轻另别先后同再久曾并俱皆各共生熟干净炭焦黄黑赤香紫末粉霜片块泥灰汁尽透烂软热温冷过令为作成取用研下入服"
    "匀裂枯存性断丝珠色度极阴日半如法出烟红焦脆燥老嫩两二三四五六七八九十一数次遍宿夜时之了讫兑调"
)
_PARTS = "[皮根须心壳毛白核子叶茎枝节尖梗衣蒂芦花土油芯]{1,3}"
# 去粗皮, 姜汁炒, 微炒黄, 生用, 通明者: what is done to a drug, or which kind to take.
PREPARATION = re.compile(
    f"(?>{_MEDIA}|[{_VERBS}{_MANNER}\\d])*?(?:不?去[^加合]{{1,9}}|[连留带]{_PARTS}用?|[{_VERBS}][{_VERBS}{_MANNER}\\d]*+"
    f"(?>{_MEDIA}|[{_VERBS}{_MANNER}\\d])*+)"
    "|(?:[并俱皆各]?[生熟鲜干]用?|净|了|.{1,6}用|[组而]成|[不勿忌]见?[火铁]器?|[为取作用].{0,2}[末粉霜汁肉仁心皮净衣引]|后[下入]|[另别]入|[阴日风控]干|候[干冷]|[搅和调]匀|分[冲吞]服?|[焗吞]服|收膏|风化|滤去滓|存性|炭|末|霜|.{1,7}者佳?|.{0,4}为[度佳衣引])"
)
# What may stand before a name, beyond the affixes in their table: 酒拌炒归身, 吴茱萸炒川连, 去白陈皮.
BEFORE_A_NAME = re.compile(f".{{1,6}}[浸拌制炒炙煮蒸煨煅淬洗染][透熟]?|.?(?:不?去|[连留带]){_PARTS}|不[蛀蚛油]")
DRUG_MEDIUM = re.compile("吴?茱?萸[炒制]|[朱辰]砂[拌染]|青黛[拌染]|蒲黄炒|鳖血")
# The repeat is bounded, since 米泔水 can be cut in many ways and each would be tried.
MEDIUM = re.compile(f"(?:{_MEDIA}|.{{1,4}}[汁水汤]){{1,4}}[同拌]?[浸泡渍洗拌制炒炙煮蒸淬煨裹飞涂]")
PROCESSING = re.compile(
    f"[{_VERBS}去炭霜汁末粉衣]|^[并俱皆各用]?[生熟鲜干]|后[下入]|[阴日]干|[另别]入|^[连带留]|^[酒醋盐蜜姜焦]$"
)
# What another edition has, or what may stand in: all that follows is about other drugs.
VARIANT = re.compile(
    r"[一1又别古原他]方|[一1]本|[一1][作云法名]|又[名云]|或|如无|若无|无则|如不|原书|本方|按|[\(].{1,12}\)(?:有|无|作|用|加)|.{0,8}代之?$"
)
# The list is over, unless a later clause weighs out another drug.
INSTRUCTION = re.compile(
    r"[上右](?:件|药|为|\d|[一二三四五六七八九十]+味|[各并同共用以将先除细捣锉研㕮咀杵切方诸])|[以已]上|[上前]述|以下"
    r"|共[为研捣碾制熬煎]|[将先][上前诸]|诸药|共?(?!五味)[\d一二三四五六七八九十]+味|制[成法]|[炼和]蜜|.{0,4}糊为?[丸圆]|.{0,3}为[丸圆]|用药"
)
COUNTED = re.compile(r"[上右][\d一二三四五六七八九十]+[味物](?!子)")
BROUGHT_IN = re.compile("(.+)([用入加])(.{2,8})")
GRINDING = re.compile("[同共并捣研碾罗细]*为[细粗]?[末散粉]|㕮咀")
# How to take it, or what to add for some patients: none of it is in the list.
USAGE = re.compile(
    r"每[服次日用晚两丸](?!含)|水煎|[煎温顿分]服|用法|[空食][心腹前后远]|日[\d一二三]|临[卧睡]|.{0,8}送[下服]|[一1又]方[加有无去用]|[一1]本"
    r"|或加|[如若]有?.{1,8}加|.{1,8}[者甚盛]加|[春夏秋冬]月?加|随[证症]|加减法?$"
)
PROSE = re.compile(
    f"[{_VERBS}].*[至令为候于以入取去成用干尽出]|[至令为候于以入取将待俟每].*[{_VERBS}]|^[用以于候待俟将取入放置令搅每勿但其此即如若再次又更却然至滤看]|^先[将用以]|^不[得可住用]|宜用|则用"
    "|[为成]度|[之也矣]$|备用|[细粗]末|去[滓渣]|为[末丸]|[过再]罗|[均搅和调]匀|[下后]项?药"
)
SEASON = re.compile("[春夏秋冬]{1,2}[月季天]?[用各]?")
HEADING = re.compile(r"[处组药配]方|组成|药物(?:组成)?|[主辅]料为?|成[分份]|方[\d一二三四五六]")
FRAMED = re.compile(
    "(?P<lead>(?:[本该此][品方药])?[系是]?由|(?:[主辅]料|(?:主要)?成[分份]|组成)[为是有]|[药方共]用|西药|)"
    "(?P<name>.+?)(?P<tail>等(?![分份量同]).*|[组制]成|)"
)

ADD = "(?:每[片丸粒袋支]含|[再另更仍外又倍]?加入?|(?:然后|[再次后却另别又先])?(?:兑入?|入|下)|[配佐]以?)"
REMOVE = "(?:[减除]去|去|除|减|无)"
DOUBLE = "(?:倍[加用]?|重用)"
AND = "(?:以?及|与|和|并|暨)"
OPERATOR = re.compile(
    f"(?P<double>{DOUBLE})|(?P<add>{ADD})|(?P<remove>{REMOVE})|(?P<join>合)|(?P<alternative>或[用以]?)"
    f"|(?P<also>{AND})|(?P<using>[再另外次先]?[用以])|(?P<same>即)"
)

FORMULA_ENDING = re.compile(r"(?:[汤散丸丹膏煎圆]|饮子?)$")
SURE_FORMULA = re.compile(r".{2,}(?:[汤散丸]|饮子?)")
# 即原书卷一香苏散: the words before the name.
FORMULA_LEAD = re.compile(
    r"[即于由]?(?:[原本同该]书|本方[即由是为]?|[前上]方)?(?:卷[\d一二三四五六七八九十百上中下]+)?之?"
)
# A clinic's note changes the last visit's prescription, which we do not have.
EARLIER_FORMULA = re.compile("[即守照按于]?[上前原]方[中内]?(?=[去加合倍]|减[^半])")
FORMULA_TAIL = re.compile("(?:[原本全]方|方中|方内|[二两2]方相?合|[内中方料末])$")
# 以上各一两: these only say how far 各 reaches.
ALL_ABOVE = re.compile(r"(?![五5]味)(?:[以已]上|[上右])?(?:[\d一二三四五六七八九十]+味)?[药件]?")
CONCENTRATION = re.compile(r"\d[\d.\-]{0,10} ?[%°度]的?|[①-⑳]|\d{1,2}[.、](?=\D)")

# Where a heading ends: 方用逍遥散加减，药用 or 治法：疏肝解郁。处方：
_LABEL = r"(?:[处组药配]方|方药|药物(?:组成)?|组成|用药|rp)(?:如下|为|是)?[\s:.]+|药用:?"
HEADING_END = re.compile(
    rf"(?:(?<=[汤散丸丹膏煎饮方子)])(?P<modified>加减|加味(?![^\W药处])|化裁|出入|增损)(?:治疗|治之|如下)?[\s,.。:;]*(?:{_LABEL})?"
    rf"|(?<![^\s,.。;:])(?:{_LABEL})|:)\s*"
)
HEADING_LEAD = re.compile("(?:方[用选拟以取]|治[以用宜]|[拟予投宜]以?|选用):?")
ADDS = re.compile(r"(?:加入?|去|合)[\s:]*$")
CHANGES = re.compile("(?:随[证症]|临[床证症])?加减法?$|随[证症]加")
# 头痛加川芎: a sign, then what to change for it.
CONDITION = re.compile(
    "([^(\\d]{0,12}?(?:[痛热寒虚湿咳嗽喘呕吐渴秘泻肿闷胀满痒烦汗眠悸晕瘀滞痰]|[多甚盛重差]者)[^(\\d水酒煎炒]{0,5}?)[可酌宜再则]?(?:加|去(?![皮心核毛油壳芦滓渣])|改用|易)[^\\W\\d]"
)
REMARK = re.compile(
    "(?:服药(?:期间|时|后)|孕妇|本方)?(?:忌|禁(?:[用食服忌]|$)|勿[用食服与]|不[宜可得](?:[食服与]|同[用服])|慎[用食服]|避免|不宜用)(?![见犯]?[铁铜火])"
    "|辅料|赋形剂|(?:处方|方剂)?(?:来源|出处)|方源|[出摘引录选]自"
)
VARIANT_NOTE = re.compile("[一1][方本][用作有无]")
DOSE_COUNT = re.compile("[共x]?[\\d一二三四五六七八九十]+[剂付帖]")
ANY_ASIDE = re.compile("[忌禁勿慎加去易剂付帖]|不[宜可得]|避免|辅料|来源|出处|方源|[出摘引录选]自|[一1][方本]|改用")
# What the pharmacy or the patient does with one herb.
HANDLING = re.compile(
    r"[先久另包]?[煎煮炖泡](?:约?[\d一二三四五六七八九十半-]+个?(?:分钟|小时|min|h))|(?:研末)?分[\d一二两三]+次(?:[冲吞兑]服?|服)"
)
CUT_PART = re.compile("[皮脐心尖芦核毛节壳子足翅头尾瓤梗苗须膜土根蒂骨]{1,3}|双仁者?")
PRODUCT = re.compile("(?:浓缩|配方)?(?:颗粒|细粒)剂?$|软?胶囊$|口服液$|合剂$|糖浆$|冲剂$|注射液$|滴丸$|浓缩[散丸锭粉]$")
NOT_A_NAME = re.compile("[为作成熬煎煮泡调和化入用服下]")
SCHEDULE = re.compile(r"(?:[每1一]?[日天]服?|[分早晚]+服?|[连共]服)[\d一二两三四五六七-]+[剂次服付帖]|早晚(?:各|分|温)")
IS_MEDIUM = re.compile(f"(?:{_MEDIA})+")
