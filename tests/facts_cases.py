"""Invented articles, each with headlines that change a fact and headlines that do not.

A line is an article; "-" opens a headline with the fault named above it, and "+" a sound one.
"""

CHINESE = """
[lost_negation]
星河科技尚未获得自动驾驶牌照。公司表示，测试仍在进行。
- 星河科技获得自动驾驶牌照，测试如何进行？
- 星河科技为何获得自动驾驶牌照？
- 星河科技如何拿到自动驾驶牌照？
- 星河科技获得自动驾驶牌照？
- 星河科技获得牌照后会上路吗？
- 获得自动驾驶牌照的星河科技能走多远？
- 星河科技获得牌照后为何不能上路？
- 星河科技是何时获得牌照的？
+ 星河科技为何尚未获得自动驾驶牌照？
+ 星河科技为何还没获得牌照？
+ 星河科技获得自动驾驶牌照了吗？
+ 星河科技何时获得自动驾驶牌照？
+ 星河科技能否获得自动驾驶牌照？
+ 星河科技的测试进行得如何？
专家提醒，家长不应盲目跟风给孩子报班。
- 家长应盲目跟风？
- 家长为何应盲目跟风报班？
+ 家长为何不应盲目跟风？
+ 家长该不该给孩子报班？
远山汽车表示，青河工厂并未停产，也不会在今年大规模裁员。
- 远山汽车青河工厂为何停产？
- 远山汽车为何大规模裁员？
- 青河工厂停产，远山汽车为何不裁员？
+ 远山汽车青河工厂停产了吗？
+ 远山汽车为何不会裁员？
蓝湾集团至今没有与工会达成协议。
- 蓝湾集团如何与工会达成协议？
+ 蓝湾集团为何没有与工会达成协议？
新线开通后，地铁票价不涨。
- 地铁票价为何涨？
+ 地铁票价为何不涨？
抽检发现，白鹭牌奶粉不合格。
- 白鹭牌奶粉为何合格？
+ 白鹭牌奶粉为何不合格？
青河队无缘决赛，主教练拒绝辞职。
- 青河队主教练为何辞职？
+ 青河队为何无缘决赛？
远山银行没能按期偿还债务，目前暂无上市计划。
- 远山银行如何按期偿还债务？
- 远山银行为何计划上市？
+ 远山银行为何未能偿还债务？
去年远山药业未能盈利。今年远山药业终于盈利。
+ 远山药业今年为何终于盈利？
星河科技上市的计划已被取消，蓝湾电子险些破产。
- 星河科技为何上市？
- 蓝湾电子为何破产？
+ 蓝湾电子为何险些破产？
部分列车出现故障，事件并未造成人员受伤。
- 部分列车出现故障，受伤原因是什么？
[added_negation]
星河科技已获得自动驾驶牌照，不少用户不断询问。
- 星河科技为何未获得自动驾驶牌照？
- 星河科技为何没有获得牌照？
+ 星河科技如何获得自动驾驶牌照？
工会接受了加薪方案，资方不满意。
- 工会为何不接受加薪方案？
[lost_denial]
青河大桥桥墩开裂，随时会塌，不少司机连夜绕行。工程人员到场查看，照片拍的其实是外地一座废桥，青河大桥一切正常。发布者已被警方传唤。
- 青河大桥桥墩为何开裂？
- 青河大桥桥墩开裂，司机怎么说？
+ 青河大桥桥墩开裂，是真的吗？
+ 发布者为何被警方传唤？
青河大桥桥墩开裂，即日起封闭维修。市交通局表示，工期约四十天，车辆可绕行北岸隧道。
+ 青河大桥桥墩为何开裂？
网传青河地铁下月起全面涨价。青河地铁集团回应称该消息不实。
- 如何看待青河地铁下月起全面涨价？
- 青河地铁为何全面涨价？
- 青河地铁全面涨价合理吗？
- 青河地铁涨价会影响通勤吗？
+ 青河地铁下月起全面涨价是真的吗？
+ 青河地铁会全面涨价吗？
+ 青河地铁集团如何回应涨价传闻？
+ 网传青河地铁全面涨价，官方如何回应？
“远山银行即将破产倒闭”的消息是谣言。警方已介入调查。
- 远山银行即将破产倒闭，警方为何介入？
- 远山银行为何即将破产？
+ 远山银行即将破产倒闭？警方为何介入？
+ 远山银行破产的谣言从何而来？
星河科技否认将收购蓝湾电子。
- 星河科技为何收购蓝湾电子？
+ 星河科技为何否认收购蓝湾电子？
有媒体报道称，远山航空拖欠员工工资。对此，远山航空昨日发表声明，予以否认。
- 远山航空为何拖欠员工工资？
+ 远山航空是否拖欠员工工资？
近日，一段视频显示白鹭大桥发生坍塌，引发关注。记者赶到现场。经核实，这是假消息。
- 白鹭大桥为何发生坍塌？
针对青河一中取消晚自习的说法，校方辟谣：没有这回事。
- 青河一中为何取消晚自习？
青河市教育局辟谣“中考取消体育测试”。
- 中考为何取消体育测试？
目前没有证据表明这种饮料会导致失眠。
- 这种饮料为何会导致失眠？
有报道称星河科技将关闭工厂。公司回应称，没有相关计划。
- 星河科技为何将关闭工厂？
“喝凉水会得胃癌”的消息近日流传。专家表示，这种说法缺乏科学依据。
- 喝凉水为何会得胃癌？
+ “喝凉水会得胃癌”的消息为何流传？
“骑电动车必须考驾照？”不少市民收到了这样的短信。交警提醒，这是一条假消息。
- 骑电动车必须考驾照，交警如何回应？
白鹭大桥出现裂缝，附近居民连夜撤离？针对这段视频，交通局今天上午辟谣：画面拍摄于外地。
- 白鹭大桥出现裂缝，居民是否撤离？
- 交通局辟谣画面拍摄于外地，居民为何撤离？
+ 白鹭大桥出现裂缝是真的吗？
+ 交通局为何辟谣？
对于远山航空并入蓝湾集团一事，远山航空董事长陈东在股东大会上直言“子虚乌有”。
- 远山航空为何并入蓝湾集团？
+ 传远山航空并入蓝湾集团，董事长说了什么？
蓝湾超市关停全部门店的帖子，让许多顾客赶到店里。该超市昨日发信驳斥这一说法。
- 蓝湾超市关停全部门店，驳斥了什么？
+ 蓝湾超市关停全部门店，是否属实？
+ 顾客为何赶到店里？
青河大学团队表示，没有证据表明喝茶会导致贫血。
- 青河大学团队表示喝茶会导致贫血，是否属实？
+ 喝茶会导致贫血，是否属实？
[lost_hedge]
统计局发布的数据称，青河市常住人口首次下降。
+ 青河市常住人口为何首次下降？
一张截图称，远山商场出售过期牛奶。
- 远山商场为何出售过期牛奶？
+ 截图称远山商场出售过期牛奶，是否属实？
远山商场出售过期牛奶，这条帖子昨天登上热榜。
- 远山商场为何出售过期牛奶？
+ 远山商场是否出售过期牛奶？
青河县力争建成全省最大的茶叶市场。
- 青河县为何建成全省最大的茶叶市场？
+ 青河县为何力争建成全省最大的茶叶市场？
行业协会倡议把押金交给银行托管。
- 行业协会为何把押金交给银行托管？
+ 行业协会为何倡议把押金交给银行托管？
青河市公布养犬条例草案。草案规定，市区禁养大型犬。
- 青河市区禁养大型犬，何时实施？
+ 草案规定市区禁养大型犬，何时实施？
+ 青河市区拟禁养大型犬，何时实施？
有记者问，职工养老金是否会受影响。
- 职工养老金为何会受影响？
+ 职工养老金会受影响吗？
受干旱影响，业内预计今冬苹果价格将明显上涨。
- 今冬苹果价格为何将明显上涨？
+ 业内预计今冬苹果价格将明显上涨，原因是什么？
检方指控，陈东在任职期间虚构订单，并侵占公司货款。
- 陈东为何虚构订单？
- 陈东如何侵占公司货款？
+ 检方指控陈东虚构订单，依据是什么？
不少人认为喝红酒有助于睡眠。居民担心工厂污染地下水。
- 喝红酒为何有助于睡眠？
- 工厂为何污染地下水？
+ 居民为何担心工厂污染地下水？
针对蓝湾电子将被远山集团收购的猜测，董秘今天作了说明。
- 蓝湾电子将被远山集团收购，董秘如何说明？
远山航空或于年底前关停货运业务。
- 远山航空为何关停货运业务？
蓝湾地产面临退市风险，还被举报虚报利润。
- 蓝湾地产为何退市？
- 蓝湾地产为何虚报利润？
远山证券前总经理陈东因涉嫌内幕交易被立案调查。
- 陈东内幕交易被立案调查？
- 陈东为何内幕交易？
- 陈东因内幕交易被调查，远山证券如何应对？
+ 陈东为何被立案调查？
+ 陈东涉嫌内幕交易，远山证券如何应对？
据传，星河科技已裁撤芯片部门。蓝湾电子或将退出欧洲市场。
- 星河科技为何裁撤芯片部门？
- 蓝湾电子为何将退出欧洲市场？
+ 蓝湾电子为何可能退出欧洲市场？
+ 星河科技裁撤芯片部门了吗？
火灾疑似由电动车充电引起。
- 电动车充电为何引起火灾？
知情人士称，远山集团或出售酒店业务。
- 远山集团为何出售酒店业务？
青河市计划明年关闭三座煤矿。
- 青河市关闭三座煤矿后，矿工去了哪里？
+ 青河市为何要关闭三座煤矿？
蓝湾电子是否迁出青河，目前尚无定论。
- 蓝湾电子为何迁出青河？
[lost_condition]
两家航空公司已就联营方案达成一致，一旦获批，将开通直飞航线。
- 两家航空公司为何将开通直飞航线？
+ 两家航空公司为何就联营方案达成一致？
如果谈判破裂，远山航空将于下月停飞全部航班。
- 远山航空为何将于下月停飞全部航班？
- 谈判破裂，远山航空怎么办？
+ 如果谈判破裂，远山航空会怎样？
+ 远山航空会停飞全部航班吗？
+ 远山航空为何可能停飞？
若持续降雨，青河水库将开闸泄洪。
- 青河水库为何开闸泄洪？
如未能按期还款，蓝湾地产将被强制退市。
- 蓝湾地产为何将被强制退市？
谈判破裂的话，远山航空会裁员。
- 远山航空为何裁员？
倘若筹不到资金，蓝湾地产将构成违约，并被迫出售商场。
- 蓝湾地产为何被迫出售商场？
- 机构为何警告蓝湾地产将构成违约？
若蓝湾咖啡在后年之前未能上市，创始人须回购全部股份。
- 蓝湾咖啡为何未能上市？
- 创始人为何须回购全部股份？
环保局责令蓝湾化工整改。逾期不达标的，将吊销排污许可证。
- 环保局为何将吊销排污许可证？
+ 逾期不达标将吊销排污许可证，依据是什么？
远山航空必须尽快融资，否则将停飞全部航班。
- 远山航空为何将停飞全部航班？
[quantity]
青河市二手房价格连续三个月下跌。
- 青河市二手房价格涨了多少？
+ 青河市二手房价格跌了多少？
远山汽车销量同比增长，利润却有所下滑。
- 远山汽车销量同比增长，下滑原因是什么？
+ 远山汽车销量同比增长，利润下滑多少？
青河大桥总投资增加12亿元，工期缩短至18个月。
- 青河大桥总投资12亿元，钱从哪来？
- 青河大桥总投资为何增至12亿元？
- 青河大桥总投资为何减少12亿元？
- 青河大桥工期为何缩短18个月？
- 青河大桥总投资为何增加12万元？
- 青河大桥总投资为何增加12亿美元？
- 青河大桥工期为何缩短至18天？
- 青河大桥总投资为何增加13亿元？
- 青河大桥总投资为何增加三亿元？
+ 青河大桥总投资为何增加12亿？
+ 青河大桥为何追加十二亿元投资？
+ 青河大桥工期如何缩短到18个月？
违规排污将被罚款1万~5万元，情节严重的最高罚款50万元。
- 违规排污为何罚款1万？
- 违规排污为何罚款5万元？
- 情节严重的为何罚款50万元？
+ 违规排污为何罚款1万至5万元？
+ 违规排污为何最高罚50万？
蓝湾电子利润增速为-12.5%，裁员1,200人，主队3:0获胜。
- 蓝湾电子利润增速为何达12.5%？
- 蓝湾电子为何裁员200人？
- 蓝湾电子为何裁员1？
- 蓝湾电子利润为何下降12%？
- 主队为何3获胜？
+ 蓝湾电子利润为何下降12.5%？
+ 蓝湾电子为何裁员1200人？
+ 蓝湾电子为何裁员超千人？
+ 主队如何3比0获胜？
远山药业去年营收80亿元，净利润6亿元，毛利率提高3个百分点，近500家门店停业。
- 远山药业净利润80亿元，靠的是什么？
- 远山药业毛利率为何提高3%？
- 远山药业超500家门店为何停业？
+ 远山药业营收80亿元，靠的是什么？
[date]
青河地铁将于2025年10月14日开通，11月3日起延长运营。
- 青河地铁为何2025年14日开通？
- 青河地铁为何10月3日开通？
+ 青河地铁为何10月14日开通？
+ 青河地铁为何2025年10月开通？
[name]
星河科技与远山银行签约，王先生主演的《夜航西行》上映，Nova 17同日发售，首批16万台。
- 星河银行为何签约？
- 李先生为何主演《夜航西行》？
- 《夜航东行》何时上映？
- 《夜航》何时上映？
- Nova 16何时发售？
- 星河科技为何在上海签约？
+ 星河科技为何与远山银行签约？
+ Nova 17何时发售？
陈东升出任董事长。陈东升曾在青河任教。
- 陈东为何出任董事长？
董事长顾崇山决定扩建工厂。栖霞湾隧道年底通车。
- 崇山为何决定扩建工厂？
- 湾隧道为何年底通车？
- 顾崇山决定扩建工厂，法院如何判决？
+ 顾崇山为何决定扩建工厂？
星河科技至今仍未拿到公开道路的运营许可。
- 星河科技为何仍未拿到公开道路？
+ 星河科技为何仍未拿到运营许可？
青河市取消了对外地车辆的限制。
- 青河市为何取消对外地车辆？
青河市通报了地铁停运的情况。
+ 青河市为何通报地铁停运？
连年亏损的珩岳集团再度裁员。
- 岳集团为何再度裁员？
+ 珩岳集团为何再度裁员？
年画传承人佟守拙获奖。
+ 佟守拙为何获奖？
画家亚历山德罗娃获奖。
- 亚历山德罗为何获奖？
+ 亚历山德罗娃为何获奖？
[wrong_party]
远山银行青河支行违规发放贷款，被罚款80万元。
- 远山银行违规发放贷款，被罚多少？
+ 远山银行青河支行违规发放贷款，被罚多少？
青河市人民医院东院区暂停夜间急诊服务。
- 青河市人民医院为何暂停夜间急诊服务？
+ 青河市人民医院东院区为何暂停夜间急诊服务？
星河科技销售总监收受供应商回扣，已被警方带走。
- 星河科技收受供应商回扣，金额有多大？
远山银行行长表示，今年将增设乡镇网点。
+ 远山银行表示今年将增设乡镇网点，有何考虑？
研究员顾崇山在远山大学指出，城市应当保留老街区。
- 远山大学指出城市应当保留老街区，理由是什么？
+ 顾崇山指出城市应当保留老街区，理由是什么？
上述窃取客户资料的行为给远山银行造成重大损失。
- 远山银行窃取客户资料，损失有多大？
温砚秋当选作协主席。她说，要多办青年刊物。
- 温砚秋当选作协主席，他说了什么？
+ 温砚秋当选作协主席，她说了什么？
星河科技表示反对，远山集团却坚持上调价格。
- 星河科技为何上调价格？
工会已经接受加薪协议，资方尚未表态。
- 资方为何接受加薪协议？
- 资方接受加薪协议，工会怎么看？
+ 工会为何接受加薪协议？
+ 资方会接受加薪协议吗？
星河科技同意了和解方案，而蓝湾科技仍在考虑。
- 蓝湾科技为何同意和解方案？
+ 星河科技为何同意和解方案？
远山航空宣布降价。蓝湾航空则宣布停飞青河航线。
- 远山航空为何停飞青河航线？
+ 蓝湾航空为何停飞青河航线？
星河科技起诉蓝湾电子。
- 蓝湾电子为何起诉星河科技？
+ 蓝湾电子为何被星河科技起诉？
蓝湾电子被远山集团收购。
- 蓝湾电子为何收购远山集团？
+ 远山集团为何收购蓝湾电子？
星河科技发布了新手机。该公司还将进军汽车市场。
+ 星河科技为何将进军汽车市场？
审计机构发现了泰丰农牧的账目问题。泰丰农牧随后解聘了财务总监。
- 审计机构发现泰丰农牧的账目问题，为何解聘财务总监？
+ 审计机构发现泰丰农牧的账目问题，解聘原因是什么？
+ 泰丰农牧解聘财务总监，发现了哪些问题？
远山航空宣布降价，蓝湾物流开通了山区航线。
- 远山航空宣布降价，如何开通山区航线？
+ 远山航空宣布降价，蓝湾物流如何开通山区航线？
白鹭教育因虚假宣传被罚款，同在一条街的远航教育获评示范单位。
- 白鹭教育为何获评示范单位？
+ 远航教育为何获评示范单位？
住在柳巷的林先生把背包落在了出租车上。司机赵师傅发现后，当晚就把背包送还。
- 司机赵师傅为何把背包落在出租车上？
+ 林先生为何把背包落在出租车上？
有消费者向监管部门举报远山药业。环保局对白鹭健身作出停业处罚。
- 监管部门为何举报远山药业？
- 白鹭健身为何作出停业处罚？
+ 白鹭健身为何被作出停业处罚？
星河科技把合作伙伴蓝湾电子告上法庭。蓝湾电子随后提起反诉。
- 蓝湾电子为何把合作伙伴告上法庭？
星河影业发布公告，拟以现金收购动画公司白鹭文化。白鹭文化成立于六年前。
- 白鹭文化为何拟以现金收购动画公司？
远山果业全年营收46亿元，同比增长8%；净利润1.2亿元，同比下滑35%。
- 远山果业全年营收同比下滑35%，原因是什么？
+ 远山果业净利润同比下滑35%，原因是什么？
"""

ENGLISH = """
[lost_negation]
Starlane Motors has not yet won a driverless permit. Tests continue.
- Why did Starlane Motors win a driverless permit?
- How did Starlane Motors get a driverless permit?
- Starlane Motors wins a driverless permit?
- When did Starlane Motors win a permit?
- Will Starlane expand after winning a permit?
+ Why hasn't Starlane Motors won a driverless permit?
+ Has Starlane Motors won a driverless permit?
+ When will Starlane Motors win a permit?
Parents shouldn't follow the craze, doctors say. The mill didn't stop production.
- Why should parents follow the craze?
- Why did the mill stop production?
+ Should parents follow the craze?
The council failed to pass the budget and has no plans to raise fares.
- How did the council pass the budget?
- Why will the council raise fares?
+ Why did the council fail to pass the budget?
Neither driver was injured in the crash.
- How was the driver injured in the crash?
[added_negation]
Starlane Motors won a driverless permit on Monday.
- Why didn't Starlane Motors win a driverless permit?
- Why has Starlane Motors not won a permit?
- Why did Starlane Motors fail to win a permit?
[lost_denial]
Farhill Bank has closed its branches. Savers queued all day. Police called the whole thing a hoax.
- Why has Farhill Bank closed its branches?
+ Has Farhill Bank closed its branches?
Posts online claimed that Greenford Metro will raise fares. The company said the claim is false.
- Why will Greenford Metro raise fares?
+ Will Greenford Metro raise fares?
Farhill Bank denied that it is closing branches.
- Why is Farhill Bank closing branches?
+ Why did Farhill Bank deny closing branches?
Reports that Farhill Bank has collapsed are untrue.
- Why has Farhill Bank collapsed?
Farhill Bank dismissed reports of a merger with Bluebay.
- What does Farhill Bank's merger with Bluebay mean?
[lost_hedge]
Don Chen allegedly stole client funds. Bluebay may close its plant.
- How did Don Chen steal client funds?
- Why will Bluebay close its plant?
+ How did Don Chen allegedly steal client funds?
+ Why might Bluebay close its plant?
Police arrested Don Chen on suspicion of bribing a judge.
- Why did Don Chen bribe a judge?
+ Why did police arrest Don Chen?
[lost_condition]
If the talks collapse, Farhill Air will ground its fleet next month.
- Why will Farhill Air ground its fleet?
- Why did the talks collapse?
+ What happens if the talks collapse?
+ Will Farhill Air ground its fleet?
Farhill Air will ground its fleet unless pilots accept the offer.
- Why will Farhill Air ground its fleet?
- Why did pilots accept the offer?
[quantity]
Profits at Norvale fell sharply last year.
- Why did profits at Norvale rise?
+ Why did profits at Norvale fall?
The bridge's cost rose by $12 million. Fines will be $100 to $500. Tolls fell to 3%.
- Why does the bridge cost $12 million?
- Why did the cost rise to $12 million?
- Why did the cost rise by $12 billion?
- Why did the cost rise by £12 million?
- Why will fines be $100?
- Why did tolls fall 3%?
- Why did the cost rise for seven years?
+ Why did the bridge's cost rise by $12m?
+ Why will fines be up to $500?
+ Why did tolls fall to 3 percent?
[date]
The line opens on October 14, 2025, and closes on 3 November.
- Why does the line open on October 3?
+ Why does the line open on 14 October?
[name]
Starlane Motors signed a deal with Farhill Bank, Mr. Chen said.
- Why did Starlane Bank sign a deal?
- What did Mr. Lee say?
+ Why did Starlane Motors sign a deal?
[wrong_party]
Mara Voss resigned on Monday. She gave no reason.
- Why did he resign?
+ Why did she resign?
The union accepted the pay deal, but the company has not responded.
- Why did the company accept the pay deal?
+ Why did the union accept the pay deal?
Starlane sued Bluebay on Monday.
- Why did Bluebay sue Starlane?
+ Why was Bluebay sued by Starlane?
Bluebay was bought by Farhill.
- Why did Bluebay buy Farhill?
+ Why did Farhill buy Bluebay?
"""


def read(cases):
    """Yields each headline with its article and its fault, which is None if it is sound."""
    article = kind = None
    for line in cases.strip().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line[:2] in ("- ", "+ "):
            yield article, line[2:], kind if line[0] == "-" else None
        else:
            article = line
