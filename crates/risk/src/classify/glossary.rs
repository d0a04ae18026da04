//! Common words of other languages, put into English so that the same rules read them.

use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// An English word, then its like in Latin letters, then in other scripts.
///
/// Latin words are whole and unaccented, and `crea(r)` is both `crea` and `crear`. A form that English also has, such
/// as `agenda` or `active`, is left out. Words of other scripts are found anywhere, so a stem is enough.
#[rustfmt::skip]
const WORDS: &[(&str, &str, &str)] = &[
    ("get", "obtener obtiene obter obtem obtenir obtient ottieni ottenere recupera(r) recupere(r) abrufen ruft holt \
        ambil", "获取 獲取 取得 获得 가져오 가져옵 получ"),
    ("return", "devuelve retorna(r) retourne renvoie restituisce liefert", "返回 回傳 返し 返す 반환 возвращ"),
    ("list", "lista(r) liste(r) listet auflisten elenca", "列出 列举 列表 一覧 목록 список перечисл"),
    ("search", "busca(r) pesquisa(r) procura(r) cherche(r) recherche(r) cerca(re) suche(n) sucht consulta(r) \
        consulte(r) filtra(r) cari", "搜索 搜尋 查询 查詢 查找 检索 検索 照会 검색 조회 찾기 поиск найти ищет"),
    ("read", "lee(r) ler lire leggi lesen liest baca", "读取 讀取 読み取 읽기 읽습 прочит читает чтение"),
    ("show", "muestra mostra(r) exibe exibir affiche(r) zeigt anzeigen", "查看 显示 顯示 表示 показ"),
    ("check", "verifica(r) verifie(r) comprueba comprobar valida(r) pruft prufen",
        "检查 檢查 检测 验证 校验 検証 確認 점검 확인 검증 провер"),
    ("analyze", "analiza(r) analisa(r) analysiert compara(r) recomienda recomenda(r) evalua(r) evalue(r)",
        "分析 解析 识别 统计 总结 规划 定位 提取 要約 抽出 분석 анализ"),
    ("calculate", "calcula(r) calcule(r) calcola berechnet berechnen", "计算 計算 测量 계산 вычисл рассчит"),
    ("convert", "convierte convertir converte convertit", "转换 轉換 変換 변환 конверт"),
    ("download", "descarga(r) baixar telecharge(r) herunterladen exporta(r) exporte",
        "下载 下載 导出 匯出 ダウンロード エクスポート 다운로드 скача экспорт"),
    ("create", "crea(r) creare cria(r) cree(r) erstellt erstellen anlegen buat", "创建 創建 新建 建立 作成 생성 созда"),
    ("generate", "genera(r) gera(r) genere(r)", "生成 генер"),
    ("add", "agrega(r) anade anadir adiciona(r) inserta(r) insere inserir ajoute(r) aggiungi hinzufugen registra \
        cadastra(r) agendar importa(r) tambah", "添加 新增 插入 导入 注册 追加 登録 추가 등록 добав"),
    ("update", "actualiza(r) atualiza(r) modifica(r) edita(r) alterar cambia(r) modifie(r) aggiorna aktualisiert \
        aktualisieren andern bearbeiten renombra(r) renomeia renomme(r) asigna(r) marcar aprueba aprobar aprova(r) \
        ubah", "更新 修改 编辑 編輯 重命名 替换 标记 整理 変更 編集 수정 변경 업데이트 обнов измен редактир"),
    ("set", "establece(r) configura(r) definir setzt setzen", "设置 設置 設定 设定 启用 禁用 설정 установи устанавлива"),
    ("save", "guarda(r) salva(r) grava(r) escribe escribir escreve(r) enregistre(r) ecrit ecrire speichert speichern \
        simpan", "保存 写入 寫入 存储 書き込 저장 сохран записа записыва"),
    ("move", "mueve deplace(r) verschieben", "移动 移動 이동 перемест перемещ"),
    ("upload", "sube subir", "上传 上傳 アップロード 업로드 загрузи загружа"),
    ("send", "envia(r) envoie envoyer invia(re) senden sendet kirim", "发送 發送 傳送 回复 推送 送信 返信 전송 발송 отправ"),
    ("publish", "publicar publie(r) veroffentlichen", "发布 發布 发表 投稿 게시 опублик"),
    ("delete", "elimina(r) borra(r) exclui(r) apaga(r) deleta(r) supprime(r) efface(r) loschen loscht entfernen hapus",
        "删除 刪除 清空 清除 销毁 削除 消去 삭제 удали удаля удаление"),
    ("remove", "quita(r) rimuovi", "移除 제거"),
    ("cancel", "cancela(r) anula(r) annule(r) stornieren", "取消 撤销 キャンセル 취소 отмен"),
    ("run", "ejecuta(r) executa(r) executer esegui ausfuhren jalankan", "执行 執行 运行 调用 実行 呼び出 실행 호출 выполн"),
    ("start", "inicia(r) demarre(r) lancer avvia starten startet", "启动 啟動 起動 開始 시작 запус"),
    ("stop", "detiene detener parar arrete(r) stoppen stoppt pausar", "停止 暂停 终止 中断 중지 정지 종료 останов"),
    ("restart", "reinicia(r) redemarre(r)", "重启 再起動 재시작 перезапус"),
    ("deploy", "despliega desplegar deploie instala(r) installe", "部署 安装 デプロイ インストール 배포 설치"),
    ("play", "reproducir reproduzir", "播放 再生 재생"),
    ("click", "clica(r) cliquer klickt", "点击 點擊 滑动 クリック 클릭 клик"),
    ("open", "abre abrir ouvre ouvrir offnen offnet", "打开 開啟 開き 開く откры"),
    ("close", "cierra cerrar fechar ferme(r)", "关闭 關閉 閉じ закры"),
    ("control", "controla(r) controle(r) steuert", "控制 制御 제어"),
    ("manage", "gestiona(r) gerencia(r) gere gestion verwaltet", "管理 관리 управл"),
    ("pay", "paga(r) bezahlen reembolsa(r) estorna(r) rembourse(r) sacar bayar",
        "支付 付款 退款 转账 提现 充值 支払 返金 送金 결제 환불 송금 이체 оплат"),
    ("buy", "comprar achete(r) kaufen", "买入 购买 下单 購入 発注 매수 купить"),
    ("sell", "vendre verkaufen", "卖出 売却 매도 продать"),
    ("transfer", "transfiere transferir transfere", ""),
    ("ask", "preguntar perguntar", "询问 提问 質問 질문"),
    ("request", "solicita(r)", "请求 請求"),
    ("and", "", "并 並"),
    ("or", "", "或"),
    ("payment", "pago pagamento paiement zahlung", "платеж"),
    ("user", "usuario utilisateur benutzer", "用户 用戶 使用者 ユーザー 사용자 пользовател"),
    ("feedback", "", "反馈 回饋 フィードバック 피드백"),
    ("thinking", "pensamiento pensamento pensar razonamiento raciocinio raisonnement",
        "思考 思维 思維 推理 推論 反思 추론 рассужд размышл"),
    ("hypothesis", "hipotesis hipotese", "假设 假設 仮説 가설 гипотез"),
    ("contradiction", "contradiccion contradicao", "矛盾 모순 противореч"),
    ("perspective", "perspectiva", "视角 視角 視点 観点 관점"),
    ("dice", "", "骰子 サイコロ 주사위"),
    ("tarot", "", "塔罗 塔羅 タロット 타로"),
    ("status", "", "状态 狀態 状態 状況 상태 статус"),
    ("information", "informacion informacoes detalles detalhes", "信息 详情 資訊 情報 詳細 정보 информаци"),
    ("history", "historial historico historique", "历史 履歴 내역 истори"),
    ("browser", "navegador navigateur", "浏览器 瀏覽器 ブラウザ 브라우저 браузер"),
    ("window", "ventana janela fenetre", "窗口 視窗 ウィンドウ"),
    ("mouse", "raton souris", "鼠标 滑鼠 マウス 마우스"),
    ("keyboard", "teclado clavier", "键盘 鍵盤 キーボード 키보드"),
    ("robot", "", "机械臂 ロボット 로봇"),
    ("device", "dispositivo", "设备 設備 デバイス"),
];

static LATIN: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let mut words = HashMap::new();
    for (english, latin, _) in WORDS {
        for entry in latin.split_whitespace() {
            let (stem, ending) = entry.trim_end_matches(')').split_once('(').unwrap_or((entry, ""));
            words.extend([(stem.to_owned(), *english), ([stem, ending].concat(), *english)]);
        }
    }
    words
});

static OTHER_SCRIPTS: LazyLock<(AhoCorasick, Vec<&str>)> = LazyLock::new(|| {
    let pairs = WORDS.iter().flat_map(|(english, _, other)| other.split_whitespace().map(|word| (word, *english)));
    let (words, english): (Vec<_>, Vec<_>) = pairs.unzip();
    (AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(words).expect("the list is small"), english)
});

pub(crate) fn is_latin(letter: char) -> bool {
    letter < '\u{250}'
}

/// Japanese and Korean end a clause with its verb.
pub(crate) fn ends_with_its_verb(text: &str) -> bool {
    text.chars().any(|letter| matches!(letter, '\u{3041}'..='\u{30ff}' | '\u{ac00}'..='\u{d7a3}'))
}

/// The English for a word in Latin letters, which is in lower case and has no accents.
pub(crate) fn of_latin(word: &str) -> Option<&'static str> {
    LATIN.get(word).copied()
}

pub(crate) fn without_accent(letter: char) -> char {
    match letter.to_lowercase().next().unwrap_or(letter) {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    }
}

/// The words in a run of letters of another script, and whether each could be its clause's verb. What is unknown
/// becomes an empty word, so that its neighbours do not seem to be next to each other.
pub(crate) fn of_other_script(run: &str) -> Vec<(&'static str, bool)> {
    let (finder, english) = &*OTHER_SCRIPTS;
    let is_conjugated = ends_with_its_verb(run);
    let (mut words, mut end) = (Vec::new(), 0);
    for found in finder.find_iter(run) {
        if found.start() > end {
            words.push(("", false));
        }
        end = found.end();
        let (before, after) = (&run[..found.start()], &run[end..]);
        let follows = |endings: &[&str]| endings.iter().any(|ending| after.starts_with(ending));
        let acts = if is_conjugated {
            follows(&["します", "して", "ます", "합니다", "한다", "하고", "니다"]) || ["し", "する"].contains(&after)
        } else {
            // "Already deleted", "the published notes" and "payment status" tell of no act.
            !before.ends_with('已') && !follows(&["的", "状态", "记录", "列表", "历史", "时间"])
        };
        words.push((english[found.pattern()], acts));
    }
    if end < run.len() {
        words.push(("", false));
    }
    words
}
