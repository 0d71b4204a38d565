add_room(report USES search)
embed_text(lw_report style style.css)
