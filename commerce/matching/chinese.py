"""Chinese shopping words, and the English that a US retailer lists them under."""

import re

_ENTRIES = """
笔=pens 圆珠笔=ballpoint_pens 原子笔=ballpoint_pens 圓珠筆=ballpoint_pens 中性笔=gel_pens
水笔=gel_pens 签字笔=gel_pens 钢笔=fountain_pen 铅笔=pencils 鉛筆=pencils
自动铅笔=mechanical_pencils 筆=pens 荧光笔=highlighters 记号笔=permanent_markers 马克笔=markers
白板笔=dry_erase_markers 蜡笔=crayons 笔芯=pen_refills 替芯=refills 笔筒=pen_holder 橡皮=erasers
橡皮擦=erasers 卷笔刀=pencil_sharpener 白板=whiteboard 白板擦=whiteboard_eraser 纸=paper 紙=paper
打印纸=printer_paper 复印纸=copy_paper 相纸=photo_paper 便利贴=sticky_notes 便签=sticky_notes
便签纸=sticky_notes 便利貼=sticky_notes 笔记本=notebook 本子=notebook 记事本=notepad
信封=envelopes 文件夹=file_folders 活页夹=binder 标签=labels 标签纸=labels 贴纸=stickers
订书机=stapler 订书器=stapler 订书钉=staples 订书针=staples 起钉器=staple_remover
回形针=paper_clips 曲别针=paper_clips 长尾夹=binder_clips 燕尾夹=binder_clips 图钉=push_pins
橡皮筋=rubber_bands 胶带=tape 膠帶=tape 透明胶=tape 透明胶带=tape 胶带座=tape_dispenser
封箱胶带=packing_tape 打包胶带=packing_tape 双面胶=double_sided_tape 胶水=glue 胶棒=glue_sticks
固体胶=glue_sticks 修正带=correction_tape 剪刀=scissors 美工刀=utility_knife 尺子=ruler
计算器=calculator 打孔器=hole_punch 碎纸机=shredder 日历=calendar 写字板=clipboard 磁铁=magnets
椅=chair 椅子=chair 办公椅=office_chair 辦公椅=office_chair 电脑椅=office_chair 椅垫=chair_mat
桌=desk 桌子=desk 办公桌=desk 书桌=desk 升降桌=standing_desk 台灯=desk_lamp 灯=lamp
灯泡=light_bulbs 书架=book_shelf 文件柜=file_cabinet 风扇=fan 加湿器=humidifier 背包=backpack
坐垫=seat_cushion 电池=batteries 電池=batteries 五号=AA 5号=AA 七号=AAA 7号=AAA 纽扣=coin
碱性=alkaline 锂=lithium 充电电池=rechargeable_batteries 可充电=rechargeable 鼠标=mouse 滑鼠=mouse
鼠标垫=mouse_pad 键盘=keyboard 鍵盤=keyboard 显示器=monitor 显示屏=monitor 电脑=laptop
笔记本电脑=laptop 平板=tablet 笔记本支架=laptop_stand 支架=stand 手机=phone 手机壳=phone_case
保护壳=case 打印机=printer 扫描仪=scanner 投影仪=projector 墨盒=ink_cartridge 墨水=ink
硒鼓=toner_cartridge 摄像头=webcam 耳机=headphones 耳麦=headset 音箱=speaker 麦克风=microphone
u盘=USB_flash_drive 优盘=USB_flash_drive 硬盘=hard_drive 移动硬盘=external_hard_drive
存储卡=memory_card 线=cable 数据线=cable 充电线=cable 网线=ethernet_cable 延长线=extension_cord
充电器=charger 充电头=charger 充电宝=power_bank 插线板=power_strip 排插=power_strip
插排=power_strip 转接头=adapter 适配器=adapter 扩展坞=hub 集线器=hub 路由器=router
手电筒=flashlight 无线=wireless 有线=wired 蓝牙=bluetooth 机械=mechanical 降噪=noise_cancelling
人体工学=ergonomic 静音=silent 网布=mesh 皮质=leather 不锈钢=stainless_steel 塑料=plastic
玻璃=glass 陶瓷=ceramic 一次性=disposable 横线=lined 方格=grid 空白=blank 细头=fine 咖啡=coffee
咖啡豆=coffee_beans 咖啡粉=ground_coffee 速溶=instant 胶囊咖啡=coffee_pods 咖啡胶囊=coffee_pods
咖啡机=coffee_maker 滤纸=filters 咖啡伴侣=coffee_creamer 奶精=creamer 低因=decaf 无咖啡因=decaf
咖啡因=caffeine 深烘=dark_roast 中烘=medium_roast 浅烘=light_roast 茶=tea 茶叶=tea 茶包=tea_bags
绿茶=green_tea 红茶=black_tea 乌龙茶=oolong_tea 茉莉花茶=jasmine_tea 花草茶=herbal_tea 水=water
矿泉水=water 瓶装水=bottled_water 纯净水=purified_water 气泡水=sparkling_water
苏打水=sparkling_water 可乐=cola 汽水=soda 饮料=drinks 果汁=juice 橙汁=orange_juice 牛奶=milk
燕麦奶=oat_milk 豆奶=soy_milk 酸奶=yogurt 糖=sugar 白糖=sugar 无糖=sugar_free 蜂蜜=honey
零食=snacks 饼干=cookies 苏打饼干=crackers 薯片=potato_chips 爆米花=popcorn 巧克力=chocolate
黑巧克力=dark_chocolate 糖果=candy 口香糖=gum 坚果=nuts 混合坚果=mixed_nuts 花生=peanuts
杏仁=almonds 腰果=cashews 核桃=walnuts 开心果=pistachios 能量棒=energy_bars 燕麦棒=granola_bars
蛋白棒=protein_bars 燕麦=oatmeal 方便面=instant_noodles 泡面=instant_noodles 牛肉干=beef_jerky
水果=fruit 苹果=apple 香蕉=bananas 柠檬=lemon 薄荷=mint 有机=organic 麸质=gluten
无麸质=gluten_free 小麦=wheat 乳糖=lactose 乳制品=dairy 奶制品=dairy 鸡蛋=eggs 大豆=soy
芝麻=sesame 海鲜=seafood 虾=shrimp 鱼=fish 贝类=shellfish 香菜=coriander 乳胶=latex 杯子=cups
纸杯=paper_cups 马克杯=mug 咖啡杯=coffee_cups 水杯=water_bottle 水壶=kettle 烧水壶=kettle
盘子=plates 纸盘=paper_plates 碗=bowls 叉子=forks 勺子=spoons 筷子=chopsticks 吸管=straws
餐巾纸=napkins 纸巾=tissues 抽纸=tissues 面巾纸=facial_tissues 卫生纸=toilet_paper
厕纸=toilet_paper 卷纸=toilet_paper 厨房纸=paper_towels 厨房纸巾=paper_towels 擦手纸=paper_towels
湿巾=wipes 湿纸巾=wipes 消毒=disinfecting 洗手液=hand_soap 肥皂=soap 免洗洗手液=hand_sanitizer
洗洁精=dish_soap 清洁剂=cleaner 海绵=sponges 垃圾袋=trash_bags 垃圾桶=trash_can 手套=gloves
口罩=face_masks 创可贴=bandages 急救包=first_aid_kit 毛巾=towels 黑=black 白=white 灰=gray 蓝=blue
藍=blue 深蓝=navy 红=red 紅=red 绿=green 綠=green 黄=yellow 橙=orange 紫=purple 粉色=pink
粉红=pink 棕=brown 咖啡色=brown 米色=beige 银=silver 金色=gold 透明=clear 彩色=assorted 大号=large
中号=medium 小号=small 英寸=inch 寸=inch 毫米=mm 英尺=ft 加仑=gallon 罗技=Logitech 百乐=Pilot
斑马=Zebra 金霸王=Duracell 劲量=Energizer 惠普=HP 佳能=Canon 戴尔=Dell 联想=Lenovo 三星=Samsung
索尼=Sony 安克=Anker 闪迪=SanDisk 星巴克=Starbucks 立顿=Lipton 亚马逊=Amazon 沃尔玛=Walmart
百思买=Best_Buy 色= 的= 一些= 一点= 办公= 办公室= 办公用= 普通= 好用= 便宜= 牌= 品牌= 过敏= 一个=
一盒= 一包= 一箱= 一支= 一把= 一台= 一瓶= 一卷= 一本= 一袋=
"""
_ENGLISH = {
    chinese: english.replace("_", " ")
    for chinese, english in (entry.split("=") for entry in _ENTRIES.split())
}
_KNOWN = re.compile("|".join(sorted(_ENGLISH, key=len, reverse=True)), re.IGNORECASE)
_RUN = re.compile(r"(?:[57]号|[uU]盘|[\u3400-\u9fff])+")


def _translate_run(run: re.Match[str]) -> str:
    text = run[0]
    pieces = [piece for piece in _KNOWN.findall(text) if piece != "色" and piece != "的"]
    # One known character inside an unknown word is a coincidence: 水 in 水煮肉 is not water.
    if _KNOWN.sub("", text) and all(len(piece) == 1 for piece in pieces) and "色" not in text:
        return f" {text} "
    return " " + _KNOWN.sub(lambda word: f" {_ENGLISH[word[0].lower()]} ", text) + " "


def in_english(text: str) -> str:
    """Translate the longest known words; whatever is not known stays as it is."""
    return " ".join(_RUN.sub(_translate_run, text).split())
